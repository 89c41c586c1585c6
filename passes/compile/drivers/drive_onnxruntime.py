"""drive_onnxruntime.py MODEL OUTPUT LEVEL [-NAME...]: saves the optimised model."""

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import driver
import onnxruntime
import onnxruntime.datasets
import passwatch_probe
from onnxruntime.capi import onnxruntime_pybind11_state

LEVELS = {"basic": "ORT_ENABLE_BASIC", "extended": "ORT_ENABLE_EXTENDED", "all": "ORT_ENABLE_ALL"}
# Rewrite rules never reach the log, since each level's run as one transformer.
RULES = {
    "Level1_RuleBasedTransformer": """EliminateIdentity EliminateSlice UnsqueezeElimination
        EliminateDropout ExpandElimination CastElimination CastChainElimination
        PreShapeNodeElimination NoopElimination DivMulFusion FuseReluClip GemmSumFusion
        GemmTransposeFusion NotWhereFusion ConvAddFusion ConvMulFusion ConvBNFusion Pad_Fusion
        MatMul_BatchNormalization_Fusion LabelEncoderFusion""",
    "Level2_RuleBasedTransformer": "ClipQuantRewrite ReluQuantRewrite",
}
RULE_NAMES = " ".join(RULES.values()).split()
EXAMPLE = onnxruntime.datasets.get_example("sigmoid.onnx")
INFORMATION, ERRORS_ONLY = 1, 3
STANDARD_ERROR = 2
APPLIED = re.compile(r"GraphTransformer (\S+) modified: (\d)")


def optimise(
    model: str, output: str, level: str, disabled: Collection[str], severity: int = ERRORS_ONLY
) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, LEVELS[level])
    options.optimized_model_filepath = output
    options.log_severity_level = severity
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.disable_prepacking", "1")
    with passwatch_probe.measured("(loading)"):
        session = onnxruntime_pybind11_state.InferenceSession(options, model, True, False)
    with passwatch_probe.measured("(set-up)"):
        session.initialize_session(["CPUExecutionProvider"], [{}], set(disabled))


def logged(model: str, output: str, level: str, disabled: Collection[str]) -> str:
    """What ONNX Runtime logs while it optimises, whether or not that fails."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        own = os.dup(STANDARD_ERROR)
        os.dup2(log.fileno(), STANDARD_ERROR)
        with contextlib.suppress(Exception):
            optimise(model, output, level, disabled, INFORMATION)
        os.dup2(own, STANDARD_ERROR)
        log.seek(0)
        return log.read()


def list_steps(model: str, output: str, level: str, disabled: Collection[str]) -> dict[str, bool]:
    """The transformers and rules in order, each with whether it may have changed the graph."""
    steps: dict[str, bool] = {}
    for transformer, modified in APPLIED.findall(logged(model, output, level, disabled)):
        for name in [transformer, *RULES.get(transformer, "").split()]:
            steps[name] = steps.get(name, False) or modified == "1"
    return steps


def check_disabled(output: str, level: str, disabled: Collection[str]) -> None:
    known = list_steps(EXAMPLE, output, level, [])
    if not known:
        sys.exit("this release of ONNX Runtime does not log its transformers")
    remaining = list_steps(EXAMPLE, output, level, disabled)
    for name in disabled:
        if name not in known:
            driver.refuse(name, known)
        if name in remaining and name not in RULE_NAMES:
            sys.exit(f"ONNX Runtime always runs {name}")


def with_rules_last(names: list[str]) -> list[str]:
    """A level repeats until nothing changes, and most rules of the first wait for constants to be
    folded. Listed before the folding, they would seem idle, and it would get their blame."""
    first, second = RULES
    late = [name for name in names if name in [first, *RULES[first].split()]]
    rest = [name for name in names if name not in late]
    end = rest.index(second) if second in rest else len(rest)
    return rest[:end] + late + rest[end:]


def step_through(model: str, output: str, level: str, disabled: list[str]) -> None:
    """A step's result is the model with all later steps disabled."""
    # A compile that fails logs only the steps before the failure.
    known = dict.fromkeys(list_steps(EXAMPLE, output, level, disabled), False)
    steps = known | list_steps(model, output, level, disabled)
    names = with_rules_last([name for name in steps if name not in disabled])

    def result_of(count: int) -> bytes:
        optimise(model, output, level, disabled + names[count:])
        return Path(output).read_bytes()

    def size_of(result: bytes) -> str:
        return f"{driver.count_operators(result)} operators"

    before = result_of(0 if driver.TRACE else driver.MOST_STEPS)
    driver.trace("(input)", None, size_of(before) if driver.TRACE else "")
    for done, name in enumerate(names if driver.TRACE else [], 1):
        after = before
        with contextlib.suppress(Exception):
            after = result_of(done) if steps[name] else before
        has_acted = steps[name] and name not in RULE_NAMES
        driver.trace(name, after if has_acted or after != before else None, size_of(after))
        before = after


def main(model: str, output: str, *passes: str) -> None:
    disabled = [name[1:] for name in passes if name.startswith("-")]
    levels = [name for name in passes if not name.startswith("-")]
    if len(levels) != 1 or levels[0] not in LEVELS:
        sys.exit(f"passes are one of {', '.join(LEVELS)}, and -NAME for each one to leave out")
    # The hooks would count the sessions of this check, which the native run has passed already.
    if disabled and not driver.IS_COUNTED:
        check_disabled(output, levels[0], disabled)
    disabled += [driver.SKIPPED] if driver.SKIPPED else []
    if driver.FOLLOWS_STEPS:
        step_through(model, output, levels[0], disabled)
    else:
        with passwatch_probe.compiling():
            optimise(model, output, levels[0], disabled)


main(*sys.argv[1:])
