from clonelens.cli.main import run

run()
