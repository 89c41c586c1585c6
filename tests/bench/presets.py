"""presets.py rustc|jax|torch TOOL MODEL: what a preset leaves without a row, and whether a planted
slowdown is laid to its pass. A model of JAX or PyTorch has to start with `import planted`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

PASSWATCH = Path(__file__).parents[2] / "build/passwatch"
WRAP = """import {module} as module
inner = module.{name}
def slower(*arguments, **keys):
    sum(range({work}))
    return inner(*arguments, **keys)
module.{name} = slower
"""
# The file that a commit changes, its text before and after, and the row that has to be named.
PLANTS = {
    "rustc": ("flags", "-Zvalidate-mir=no", "-Zvalidate-mir=yes", "mir::validate::Validator"),
    "jax": (
        "planted.py",
        *(
            WRAP.format(module="jax._src.interpreters.mlir", name="jaxpr_subcomp", work=work)
            for work in (0, 10**6)
        ),
        "jax._src.interpreters.mlir.lower_jaxpr_to_module",
    ),
    "torch": (
        "planted.py",
        *(
            WRAP.format(
                module="torch._inductor.scheduler", name="Scheduler.fuse_nodes_once", work=work
            )
            for work in (0, 10**7)
        ),
        "torch._inductor.scheduler.Scheduler.fuse_nodes",
    ),
}


def ask(folder, *words):
    done = subprocess.run([PASSWATCH, *words, "--json"], cwd=folder, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def main(folder, preset, tool, model):
    name, before, after, row = PLANTS[preset]
    repository = folder / "compiler"
    subprocess.run(["git", "init", "-q", repository], check=True)
    for text in before, after:
        (repository / name).write_text(text + "\n")
        commit = "git add -A && git -c user.name=b -c user.email=b@example.com commit -qm Change"
        subprocess.run(commit, shell=True, cwd=repository, check=True)
    pipeline = {"name": preset, "compiler": preset, "tool": tool, "models": model}
    pipeline["env"] = {"PYTHONPATH": "{build}", "RUSTC_BOOTSTRAP": "1"}
    if preset == "rustc":
        pipeline["passes"] = ["-Copt-level=3", "-Awarnings", '--cfg=feature="std"']
        pipeline["args"] = ["--edition=2018", "--crate-type=lib", "@{build}/flags"]
    build = {"command": "true", "artifacts": [name]}
    config = {"repository": "compiler", "build": build, "sandbox": "off", "pipelines": [pipeline]}
    (folder / "passwatch.yaml").write_text(json.dumps(config))

    (case,) = ask(folder, "measure", "--build=compiler")["cases"]
    costs = {name: row["instructions"][0] for name, row in case["passes"].items()}
    left = costs["(outside passes)"] + costs.get("(other threads)", 0)
    share = left / case["total"]["instructions"][0]
    print(f"{len(costs)} rows; outside passes and on other threads: {share:.1%}", flush=True)
    named = [finding["pass"] for finding in ask(folder, "compare", "HEAD~1", "HEAD")["findings"]]
    print(f"planted in {row}; the findings name {named}")
    return named != [row]


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch), sys.argv[1], sys.argv[2], str(Path(sys.argv[3]).resolve())))
