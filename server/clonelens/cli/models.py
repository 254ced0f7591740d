"""`clonelens models`: what encoders there are, and getting them."""

import argparse

from clonelens.cli.console import Console, check_output, emit
from clonelens.cli.options import add_output_options
from clonelens.encoders.device import choose_device
from clonelens.encoders.loading import obtain, remedy
from clonelens.encoders.manifest import BUILTIN, encoder_names, find_manifest, user_folder
from clonelens.encoders.store import locate
from clonelens.reports.columns import in_columns
from clonelens.reports.json import json_text
from clonelens.search.scores import load_calibration

_VERIFIED = {"real weights": "yes", "stand-in": "no, a stand-in only", None: "unknown"}
_EXAMPLES = {
    "list": ["list --format json"],
    "download": ["download", "download minilm --model-dir /mnt/models"],
    "export": [
        "export codet5p-110m",
        "export spt-code --from ~/Downloads/pre_trained",
        "export FacebookAI/roberta-base --name roberta",
    ],
    "runtime": ["runtime gpu"],
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="show the encoders, and which are on this machine")
    add_output_options(listing, ("text", "json"))

    download = actions.add_parser("download", help="get encoders from the hub, exporting those that need it")
    download.add_argument("names", nargs="*", metavar="NAME", help="default: that of the default profile")
    download.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")

    export = actions.add_parser("export", help="convert PyTorch weights to ONNX")
    export.add_argument("model", metavar="MODEL", help="an encoder's name, a hub repository or a folder")
    export.add_argument("--from", dest="folder", metavar="FOLDER", help="where the encoder's weights are")
    export.add_argument("--name", help="what --encoder will call it")
    export.add_argument("--revision", help="a commit, tag or branch of the repository")
    export.add_argument("--pooling", choices=("mean", "first", "last"), help="default: as its authors do")

    for action in (listing, download, export):
        action.add_argument("--model-dir", metavar="DIR", help="keep models and manifests in this folder")
    runtime = actions.add_parser("runtime", help="install the CPU or the GPU build of ONNX Runtime")
    runtime.add_argument("build", choices=("cpu", "gpu"))
    parser.epilog = _examples(*(lines[0] for lines in _EXAMPLES.values()))
    for name, action in actions.choices.items():
        action.epilog = _examples(*_EXAMPLES[name])


def run(arguments: argparse.Namespace) -> int:
    actions = {"list": _list, "download": _download, "export": _export, "runtime": _switch_runtime}
    with Console() as console:
        actions[arguments.action](arguments, console)
    return 0


def _examples(*lines: str) -> str:
    return "examples:" + "".join(f"\n  clonelens models {line}" for line in lines)


def _list(arguments: argparse.Namespace, _: Console) -> None:
    check_output(arguments.output)
    model_dir, device = arguments.model_dir, choose_device("auto")
    entries, rows = [], [("NAME", "MODEL", "TESTED WITH REAL WEIGHTS", "ON THIS MACHINE")]
    for name in encoder_names(model_dir):
        manifest = find_manifest(name, model_dir)
        is_ready = name == BUILTIN or locate(name, manifest, device, model_dir) is not None
        command = None if is_ready else remedy(name, manifest)
        described = {
            field: getattr(manifest, field) for field in ("title", "repository", "pooling", "verified")
        }
        entries.append({"name": name, **described, "ready": is_ready, "command": command})
        state = "ready" if is_ready else f"no: {command}"
        rows.append((name, manifest.title, _VERIFIED[manifest.verified], state))
    text = "\n".join([*in_columns(rows), "", f"Your own manifests and exports: {user_folder(model_dir)}", ""])
    emit(
        text if arguments.format == "text" else json_text({"version": 1, "models": entries}), arguments.output
    )


def _download(arguments: argparse.Namespace, console: Console) -> None:
    model_dir, device = arguments.model_dir, choose_device(arguments.device)
    names = arguments.names or [load_calibration().transformer]
    for name, manifest in [(name, find_manifest(name, model_dir)) for name in names]:
        if name != BUILTIN and locate(name, manifest, device, model_dir) is None:
            obtain(name, manifest, device, model_dir, console)
        print(f"{name} is ready")


def _export(arguments: argparse.Namespace, console: Console) -> None:
    from clonelens.research.export.registering import ExportOrder, export_model

    request = ExportOrder(*(getattr(arguments, field) for field in ExportOrder.__struct_fields__))
    name, export = export_model(request, console)
    console.clear()
    for device, (precision, agreement) in export.graphs.items():
        print(f"{device}: {precision}, {agreement}")
    print(f"saved in {user_folder(request.model_dir) / name}; use it with --encoder {name}")


def _switch_runtime(arguments: argparse.Namespace, _: Console) -> None:
    from clonelens.encoders.runtime import switch_runtime

    switch_runtime(arguments.build)
    print(f"the {arguments.build.upper()} build is installed; `clonelens doctor` shows the device in use")
