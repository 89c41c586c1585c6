# Planted changes for causes.py. `cause` is the right answer, and was written before the first run.
# For opt and llc, a commit changes the flags from `before` to `after`. For QBE it puts `new` in the
# place of `old`.

more code for later passes:
  - {tool: opt, after: -inline-threshold=900, cause: InlinerPass}
  - {tool: opt, after: -force-vector-interleave=16, cause: LoopVectorizePass}
  - {tool: opt, after: -jump-threading-threshold=200, cause: JumpThreadingPass}
  - {tool: opt, after: -enable-nontrivial-unswitch -unswitch-threshold=600, cause: SimpleLoopUnswitchPass}
  - {tool: opt, after: -unroll-force-peel-count=3, cause: LoopFullUnrollPass}
  - {tool: opt, after: -unroll-partial-threshold=2000, cause: LoopUnrollPass}
  - {tool: opt, before: -rotation-max-header-size=0, cause: LoopRotatePass}
  - {tool: llc, after: -x86-speculative-load-hardening, cause: X86 speculative load hardening}
  - {tool: llc, after: -phi-elim-split-all-critical-edges, cause: Eliminate PHI nodes for register allocation}
  - {tool: llc, after: -stress-regalloc=5, cause: Greedy Register Allocator}
  - {tool: llc, after: -join-liveintervals=false, cause: Register Coalescer}
  - {tool: llc, after: -x86-cmov-converter-force-all, cause: X86 cmov Conversion}
  - {tool: qbe, file: mem.c, old: "if (t->ndef != 1)", new: "if (t->ndef != 1 || t->nuse > 12)", cause: memopt}
  - {tool: qbe, file: load.c, old: "i->arg[1] = def(sl, MASK(sz), b, i, &l);", new: "i->arg[1] = def(sl, MASK(sz), b, i, &l);\n\t\t\tif (b->nins > 8)\n\t\t\t\ti->arg[1] = R;", cause: loadopt}
  - {tool: qbe, file: copy.c, old: "if (iscopy(i, r, fn))", new: "if (b->nins < 12 && iscopy(i, r, fn))", cause: copy}
  - {tool: qbe, file: fold.c, old: "\tif (cls == Kw || cls == Kl) {\n\t\tif (foldint", new: "\tif (op == Oadd || op == Omul)\n\t\treturn Bot;\n\tif (cls == Kw || cls == Kl) {\n\t\tif (foldint", cause: fold}
  - {tool: qbe, file: ssa.c, old: "if (bshas(a->in, t)) {", new: "if (bshas(a->in, t) || a->npred > 1) {", cause: ssa}
  - {tool: qbe, file: spill.c, old: "limit(b1, T.ngpr - k1, f);", new: "limit(b1, k1 ? T.ngpr - k1 : T.ngpr - 8, f);", cause: spill}
  - {tool: qbe, file: parse.c, old: "\t\tcuri->arg[1] = arg[1];\n\t\tcuri++;", new: "\t\tcuri->arg[1] = arg[1];\n\t\tcuri++;\n\t\t*curi++ = (Ins){.op = Onop};", cause: parse}
  - {tool: qbe, file: amd64/isel.c, old: "\tif (rtype(r0) == RTmp) {\n\t\tmemset(&a", new: "\tif (rtype(r0) == RTmp && fn->nblk < 4) {\n\t\tmemset(&a", cause: amd64_isel}

a pass itself dearer:
  - {tool: opt, before: -memdep-block-scan-limit=1 -memdep-block-number-limit=1, cause: GVNPass}
  - {tool: opt, before: -dse-memoryssa-scanlimit=0 -dse-memoryssa-walklimit=0, cause: DSEPass}
  - {tool: opt, before: -slp-recursion-max-depth=0, cause: SLPVectorizerPass}
  - {tool: opt, after: -vectorizer-maximize-bandwidth, cause: LoopVectorizePass}
  - {tool: opt, before: -gvn-max-num-deps=0, cause: GVNPass}
  - {tool: opt, after: -indvars-post-increment-ranges -replexitval=always, cause: IndVarSimplifyPass}
  - {tool: opt, after: -slp-threshold=-3 -slp-max-look-ahead-depth=6, cause: SLPVectorizerPass}
  - {tool: llc, before: -misched-regpressure=false, cause: Machine Instruction Scheduler}
  - {tool: llc, after: -verify-coalescing, cause: Register Coalescer}
  - {tool: llc, after: -verify-regalloc, cause: Greedy Register Allocator}
  - {tool: llc, after: -verify-misched, cause: Machine Instruction Scheduler}
  - {tool: llc, before: -combiner-global-alias-analysis=false, after: -combiner-global-alias-analysis, cause: X86 DAG->DAG Instruction Selection}
  - {tool: qbe, file: util.c, old: "IBits = 12", new: "IBits = 1", cause: parse}
  - {tool: qbe, file: mem.c, old: "\t\tk = -1;\n", new: "\t\tfilluse(fn);\n\t\tk = -1;\n", cause: memopt}
  - {tool: qbe, file: fold.c, old: "\tif (cls == Kw || cls == Kl) {\n\t\tif (foldint", new: "\tfor (nc=Tmp0; nc<fn->ntmp; nc++)\n\t\tassert(strlen(fn->tmp[nc].name) < NString);\n\tif (cls == Kw || cls == Kl) {\n\t\tif (foldint", cause: fold}
  - {tool: qbe, file: ssa.c, old: "if (ok || defb == fn->start->id)", new: "if (ok && defb == fn->start->id)", cause: ssa}
  - {tool: qbe, file: copy.c, old: "\t\t\tr = copyof(i->arg[0], cpy);\n", new: "\t\t\tbszero(ts);\n\t\t\tassert(bscount(ts) == 0);\n\t\t\tr = copyof(i->arg[0], cpy);\n", cause: copy}
  - {tool: qbe, file: spill.c, old: "\tlimit(b1, T.ngpr - k1, f);", new: "\tassert(bscount(b1) + bscount(b2) < 1u << 20);\n\tlimit(b1, T.ngpr - k1, f);", cause: spill}
  - {tool: qbe, file: load.c, old: "\t\t\tsz = loadsz(i);\n\t\t\tsl = (Slice){i->arg[0], sz, i->cls};\n\t\t\tl = (Loc){LRoot, i-b->ins, b};\n", new: "\t\t\tsz = loadsz(i);\n\t\t\tfor (n=0; n<(uint)fn->ntmp; n++)\n\t\t\t\tassert(fn->tmp[n].ndef < 1u << 20);\n\t\t\tsl = (Slice){i->arg[0], sz, i->cls};\n\t\t\tl = (Loc){LRoot, i-b->ins, b};\n", cause: loadopt}
  - {tool: qbe, file: util.c, old: "n += popcnt(bs->t[i]);", new: "for (int k=0; k<NBit; k++)\n\t\t\tn += bs->t[i] >> k & 1;", cause: spill}
