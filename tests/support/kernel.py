"""Other kernels, through a stand-in."""

import subprocess
from pathlib import Path


def pretend(project, **settings):
    """See kernel_stand_in.c for the settings."""
    library = project.folder / "kernel.so"
    source = Path(__file__).with_name("kernel_stand_in.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library], check=True)
    project.environment["LD_PRELOAD"] = str(library)
    project.environment |= {name.upper(): str(value) for name, value in settings.items()}
