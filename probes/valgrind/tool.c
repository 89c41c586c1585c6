/* The fallback counter: a Valgrind tool that counts instructions for each thread and nothing else.
 *
 * Before it exits or execs, each process appends a line to the --counts file: the instructions of
 * its main thread, then those of its other threads. No instruction is reported twice.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later */
#include "pub_tool_basics.h"

#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

#include "probes/valgrind/request.h"

typedef struct {
    ULong executed;
    ULong reported;
    UInt pauses;
} ThreadCount;

static const HChar *counts_path;
static Long heap_shift;

/* Valgrind runs one thread at a time, so translated code adds to this one cell. */
static ULong running_count;
static ThreadCount *threads;
static ThreadId main_thread = 1;

static void add_to_running_count(IRSB *block, ULong instructions)
{
    if (instructions == 0)
        return;
    IRTemp before = newIRTemp(block->tyenv, Ity_I64);
    IRTemp after = newIRTemp(block->tyenv, Ity_I64);
    IRExpr *cell = mkIRExpr_HWord((HWord)&running_count);
    IRExpr *sum =
        IRExpr_Binop(Iop_Add64, IRExpr_RdTmp(before), IRExpr_Const(IRConst_U64(instructions)));
    addStmtToIRSB(block, IRStmt_WrTmp(before, IRExpr_Load(Iend_LE, Ity_I64, cell)));
    addStmtToIRSB(block, IRStmt_WrTmp(after, sum));
    addStmtToIRSB(block, IRStmt_Store(Iend_LE, cell, IRExpr_RdTmp(after)));
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *original, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    IRSB *block = deepCopyIRSBExceptStmts(original);
    ULong uncounted = 0;
    for (Int i = 0; i < original->stmts_used; i++) {
        IRStmt *statement = original->stmts[i];
        if (statement->tag == Ist_IMark)
            uncounted++;
        if (statement->tag == Ist_Exit) {
            add_to_running_count(block, uncounted);
            uncounted = 0;
        }
        addStmtToIRSB(block, statement);
    }
    add_to_running_count(block, uncounted);
    return block;
}

static void thread_stopped(ThreadId thread, ULong blocks_done)
{
    if (threads[thread].pauses == 0)
        threads[thread].executed += running_count;
    running_count = 0;
}

static Bool answer_request(ThreadId thread, UWord *arguments, UWord *answer)
{
    if (arguments[0] == REQUEST_PAUSE)
        threads[thread].pauses++;
    else if (arguments[0] == REQUEST_RESUME)
        threads[thread].pauses--;
    else if (arguments[0] != REQUEST_THREAD_COUNT)
        return False;
    *answer = threads[thread].executed;
    return True;
}

static ULong take_unreported(ThreadId thread)
{
    ULong count = threads[thread].executed - threads[thread].reported;
    threads[thread].reported = threads[thread].executed;
    return count;
}

static void report(void)
{
    ULong on_main = take_unreported(main_thread);
    ULong on_others = 0;
    for (ThreadId thread = 1; thread < VG_N_THREADS; thread++)
        on_others += take_unreported(thread);
    HChar line[2 * sizeof "18446744073709551615 "];
    Int length = (Int)VG_(sprintf)(line, "%llu %llu\n", on_main, on_others);
    Int file = VG_(fd_open)(counts_path, VKI_O_WRONLY | VKI_O_APPEND, 0);
    if (file < 0 || VG_(write)(file, line, length) != length) {
        VG_(fmsg)("cannot write to %s\n", counts_path);
        VG_(exit)(1);
    }
    VG_(close)(file);
}

static void forked(ThreadId survivor)
{
    for (ThreadId thread = 1; thread < VG_N_THREADS; thread++)
        take_unreported(thread);
    main_thread = survivor;
}

static void before_syscall(ThreadId thread, UInt number, UWord *arguments, UInt argument_count)
{
    if (number == __NR_execve || number == __NR_execveat)
        report();
}

static void after_syscall(ThreadId thread, UInt number, UWord *arguments, UInt argument_count,
                          SysRes result)
{
}

static void finish(Int exit_code)
{
    report();
}

/* The linker sends the core's call here. Counting needs no symbols; reading them takes most of a
 * short run, and older Valgrinds give up on the DWARF 5 of `clang -g`. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker prescribes the name
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_valgrind_file, Int file)
{
    return 0;
}

/* Likewise. Checking each translation several times over takes a seventh of a short run. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __wrap_sanityCheckIRSB(const IRSB *block, const HChar *caller, Bool is_flat, IRType word)
{
}

static Bool read_option(const HChar *option)
{
    return VG_STR_CLO(option, "--counts", counts_path) ||
           VG_BINT_CLO(option, "--heap-shift", heap_shift, 0, 4095);
}

static void print_usage(void)
{
    VG_(printf)("    --counts=FILE     append each process's counts to FILE\n"
                "    --heap-shift=N    start the heap N bytes later\n");
}

static void start(void)
{
    threads = VG_(calloc)("passwatch.threads", VG_N_THREADS, sizeof *threads);
    /* Varies the layout of a static executable too, which takes no preloaded library. */
    extern Addr VG_(brk_base), VG_(brk_limit);
    VG_(brk_base) += heap_shift;
    VG_(brk_limit) += heap_shift;
}

static void describe(void)
{
    VG_(details_name)("passwatch");
    VG_(details_version)(PASSWATCH_VERSION);
    VG_(details_description)("an instruction counter");
    VG_(details_copyright_author)("Copyright the passwatch authors, GPL-2.0-or-later");
    VG_(details_bug_reports_to)("the passwatch project");
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(read_option, print_usage, print_usage);
    VG_(needs_client_requests)(answer_request);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_stop_client_code)(thread_stopped);
    VG_(atfork)(NULL, NULL, forked);

    /* Following a branch into the next block would count instructions that never run. */
    VG_(clo_vex_control).guest_chase = False;
    /* Most of a compiler's code runs too briefly to repay a better translation. */
    VG_(clo_vex_control).iropt_level = 1;
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdSpAtMemAccess;
}

VG_DETERMINE_INTERFACE_VERSION(describe)
