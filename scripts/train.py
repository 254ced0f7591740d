"""Rebuilds the built-in encoder and the score's calibration in models/. Needs PyTorch and scikit-learn.

    python scripts/train.py NEETCODE_JSONL CORPUS [--steps encoder calibration ablation blocks]

CORPUS is the folder of corpus.py, which fetches what is missing there. All steps but `encoder` also need the
applications that models/README.md lists, checked out in CORPUS/applications.
"""

import argparse
from pathlib import Path
from random import Random

import msgspec
import torch

import corpus
from clonelens.core.files import models_folder
from clonelens.core.fragments import FragmentKind
from clonelens.encoders.builtin import WEIGHTS_FILE
from clonelens.search.scores import CALIBRATION_FILE, Calibration, load_calibration
from training.calibration import ablation, calibrate, calibrate_blocks
from training.encoder import train
from training.examples import gather, released
from training.export import write_encoder
from training.labelled import known_copies, library_pairs, reported_pairs

SEED = 0
STEPS = ("encoder", "calibration", "ablation", "blocks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("neetcode", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS[:2])
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # More threads add up in another order.
    projects = [arguments.corpus / "applications", arguments.corpus / "tune"]
    if "blocks" in arguments.steps:
        corpus.fetch(arguments.corpus, roles=["tune"])
        blocks = list(reported_pairs(FragmentKind.BLOCK, projects))
        _write(calibrate_blocks(blocks, load_calibration()))
    if set(arguments.steps) == {"blocks"}:
        return
    training = corpus.fetch(arguments.corpus, roles=["train"])
    if "encoder" in arguments.steps:
        examples = gather(training, arguments.neetcode, Random(SEED))
        write_encoder(train(examples, Random(SEED)), models_folder() / WEIGHTS_FILE)
    if set(arguments.steps) <= {"encoder", "blocks"}:
        return
    corpus.fetch(arguments.corpus, roles=["bench"], only=["prometheus", "openjdk-17"])
    tuning = corpus.fetch(arguments.corpus, roles=["tune"])
    pairs = [*library_pairs(arguments.corpus), *reported_pairs(FragmentKind.FUNCTION, projects)]
    pairs += known_copies(tuning, released(training), Random(SEED))
    if "calibration" in arguments.steps:
        _write(calibrate(pairs, load_calibration()))
    if "ablation" in arguments.steps:
        print("| Signals | Area under ROC | Log loss |\n|---|--:|--:|")
        for name, area, loss in ablation(pairs):
            print(f"| {name} | {area:.3f} | {loss:.3f} |", flush=True)


def _write(calibration: Calibration) -> None:
    lines = msgspec.json.encode(calibration).replace(b',"', b',\n"') + b"\n"
    (models_folder() / CALIBRATION_FILE).write_bytes(lines)


if __name__ == "__main__":
    main()
