"""Memory, and time that is not instructions, have a pass, a function and a line."""

import re

import pytest

MIB = 1 << 20
SOURCE = """#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#define APART __attribute__((noinline))
#define MAP(size) mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
#define TOUCH(at, size) for (long k = 0; k < (size); k += 4096) ((volatile char *)(at))[k] = 1
void *volatile kept;
APART void *xmalloc(size_t size) { void *at = malloc(size); if (!at) abort(); return at; }
APART void remember(int round) {
  /* plant */
}
APART void gvn(int round) { remember(round); kept = 0; }
APART void regalloc(void) { kept = malloc(8 << 20); TOUCH(kept, 8 << 20); free(kept); }
APART void emit(const char *path) { fclose(fopen(path, "w")); }
int main(int argc, char **argv) {
  for (int round = 0; round < 4; round++) { gvn(round); regalloc(); }
  emit(argv[2]);
}
"""
LINE = SOURCE.splitlines().index("  /* plant */") + 1


@pytest.fixture
def plant(project):
    """Yields the one finding of a commit that gives `remember` this body."""

    def find(code, source=SOURCE, **keys):
        (project.repository / "cc.c").write_text(source)
        (project.folder / "models/a.ir").write_text("")
        pipeline = {"name": "all", "command": "{build}/cc {model} {output}", "counters": "exact"}
        pipeline |= {"functions": ["gvn", "regalloc", "emit"], "models": "models/a.ir"}
        # The plants' few instructions are many for so small a compiler.
        pipeline |= {"thresholds": {"instructions": "off"}} | keys
        project.configure(
            build={"command": "cc -O1 -g -w cc.c -o cc", "artifacts": ["cc"]}, pipelines=[pipeline]
        )
        project.commit("Add a compiler")
        (project.repository / "cc.c").write_text(source.replace("/* plant */", code))
        project.commit("Plant")
        (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
        assert finding["functions"], finding
        first = finding["functions"][0]
        assert (first["name"], first["file"], first["line"]) == ("remember", "cc.c", LINE)
        return finding

    return find


NO_TIMES = {"instructions": "off", "cpu_time": "off", "wall_time": "off"}
NO_MEMORY = {"instructions": "off", "peak_memory": "off", "allocated_memory": "off"}


def test_a_leak_belongs_to_its_pass_although_another_sets_the_peak(project, plant):
    leak = "for (int i = 0; i < 1000; i++) { kept = xmalloc(4000); TOUCH(kept, 4000); }"
    # A peak starts at that of the process which forks it, and a sanitizer makes that one large.
    start = "**argv) { kept = MAP(32 << 20); TOUCH(kept, 32 << 20);"
    finding = plant(leak, SOURCE.replace("**argv) {", start), thresholds=NO_TIMES)
    assert (finding["pass"], finding["metric"]) == ("gvn", "peak_memory")
    assert finding["after"] - finding["before"] == pytest.approx(16e6, rel=0.25)
    assert finding["profile"]["nature"] == "kept"
    assert finding["functions"][0]["library"] == "xmalloc"

    words = ["profile", f"--finding={finding['id']}"]
    shown = project.call(*words).stdout
    assert re.search(rf"\+1\d\.\d MiB  remember  cc.c:{LINE}", shown)
    assert "The memory is kept" in shown
    page = project.call(*words, "--format=html").stdout
    assert re.search(r'title="remember&#10;0 B → 1\d\.\d MiB peak memory', page)
    folded = project.call(*words, "--format=folded", "--metric=allocated_memory").stdout
    assert re.search(r";gvn;remember;xmalloc 0 1\d{7}\n", folded)
    assert "has no profile" in project.call(*words, "--metric=growth", status=2).stderr


@pytest.mark.parametrize(
    ("code", "metric", "nature"),
    [
        ("kept = MAP(64 << 20); munmap(kept, 64 << 20);", "allocated_memory", "passing"),
        ("static char table[64 << 20]; TOUCH(table, 64 << 20);", "peak_memory", "touched"),
    ],
)
def test_memory_from_elsewhere_than_malloc(plant, code, metric, nature):
    finding = plant(code, thresholds=NO_TIMES)
    assert (finding["pass"], finding["metric"]) == ("gvn", metric)
    assert finding["profile"]["nature"] == nature


def test_a_pass_that_waits(plant):
    finding = plant("usleep(50000);")
    assert (finding["pass"], finding["metric"]) == ("gvn", "wall_time")
    assert finding["profile"]["nature"] == "waiting"
    assert finding["functions"][0]["after"] > 0.19


@pytest.mark.parametrize(
    ("code", "nature"),
    [
        (
            "for (int i = 0; i < 100; i++) { madvise(at, 1 << 20, 4); TOUCH(at, 1 << 20); }",
            "page_faults",
        ),
        ("for (int i = 0; i < 30; i++) syscall(SYS_getrandom, at, 1 << 20, 0);", "kernel"),
    ],
)
def test_time_in_the_kernel_is_told_apart(plant, code, nature):
    finding = plant(f"static char *at; at = at ? at : MAP(1 << 20); {code}", thresholds=NO_MEMORY)
    assert (finding["pass"], finding["profile"]["nature"]) == ("gvn", nature)


def test_produced_code_has_a_profile_of_its_memory(plant):
    """The compiler stands in for its own output, and only grows when it is run as that."""
    code = (
        'if (!access("/proc/self/fd/7", F_OK)) { kept = xmalloc(8 << 20); TOUCH(kept, 8 << 20); }'
    )
    off = {f"run_{metric}": "off" for metric in NO_TIMES}
    run = ["sh", "-c", "exec {build}/cc {output} /dev/null 7</dev/null"]
    finding = plant(code, run=run, thresholds=NO_TIMES | off)
    assert (finding["metric"], finding["profile"]["nature"]) == ("run_peak_memory", "kept")


def test_rows_hold_every_byte_and_the_work_of_helping_threads(build, measure):
    helper = """void *help(void *unused) {
      for (int i = 0; i < 1000; i++) { kept = calloc(10, 1000); TOUCH(kept, 10000); }
      return 0;
    }
    APART void remember"""
    code = "pthread_t thread; pthread_create(&thread, 0, help, 0); pthread_join(thread, 0);"
    source = SOURCE.replace("APART void remember", helper).replace("/* plant */", code)
    build("cc", source, "-fpermissive", "-w")
    rows = measure(["gvn", "regalloc", "emit"], command="./cc {model} {output}")["passes"]
    assert rows["regalloc"]["allocated_memory"] == [4 * 8 * MIB]
    assert rows["gvn"]["allocated_memory"][0] == pytest.approx(4e7, rel=0.001)
    assert rows["gvn"]["peak_memory"][0] == pytest.approx(4e7, rel=0.25)
    assert rows["gvn"]["page_faults"][0] > 10 * rows["emit"]["page_faults"][0]


def test_repeats_are_stored_without_their_slight_rows(project, plant):
    plant("usleep(50000);")
    query = "SELECT pass FROM v_samples WHERE metric = 'allocated_memory' AND repeat > 1"
    assert {row for (row,) in project.sql(query) if row} == {"regalloc"}
