# Planted changes for costs.py. `pass`, `function` and `nature` are the right answers, and were written
# before the first run. A plant either puts `new` in the place of `old` in a file of QBE, or has its
# pass call `function`, whose body is `code`, and turns ON from 0 to 1. For a time, the benchmark
# chooses N so that the compile takes 30 to 60% longer.

memory:
  - {kind: leak, pass: copy, function: note_copies, nature: kept, code: "if (ON) memset(keep = malloc(100000), 1, 100000);"}
  - {kind: leak, pass: memopt, function: log_slots, nature: kept, code: "for (int i = 0; i < ON * 400; i++) *(long *)(keep = malloc(240)) = i;"}
  - {kind: leak, pass: spill, function: save_costs, nature: kept, code: "for (int i = 0; i < ON * 40; i++) touch(keep = emalloc(3000), 3000);"}
  - {kind: leak, pass: amd64_emitfn, function: name_labels, nature: kept, code: "static char text[2000]; memset(text, 'x', 1999); for (int i = 0; i < ON * 60; i++) keep = strdup(text);"}
  - {kind: table, pass: fold, function: fold_table, nature: kept, code: "if (ON && !keep) touch(keep = malloc(12 << 20), 12 << 20);"}
  - {kind: table, pass: ssa, function: grow_history, nature: kept, code: "static size_t size; if (ON) { keep = realloc(keep, size += 120000); touch((char *)keep + size - 120000, 120000); }"}
  - {kind: table, pass: amd64_isel, function: cache_patterns, nature: kept, code: "static char *v; static ulong n; if (!v) v = vnew(1, 1, Pheap); if (ON) { vgrow(&v, n += 100000); touch(v, n); }"}
  - {kind: table, pass: fillalias, function: static_table, nature: touched, code: "static char table[16 << 20]; static int done; if (ON && !done++) touch(table, sizeof table);"}
  - {kind: peak, pass: rega, function: interference, nature: passing, code: "static int n; if (ON && ++n == 50) { touch(keep = malloc(20 << 20), 20 << 20); free(keep); }"}
  - {kind: peak, pass: loadopt, function: list_stores, nature: passing, code: "static int n; static void *all[9000]; if (ON && ++n == 7) { for (int i = 0; i < 9000; i++) touch(all[i] = malloc(1500), 1500); for (int i = 0; i < 9000; i++) free(all[i]); }"}
  - {kind: peak, pass: ssacheck, function: dominance_matrix, nature: kept, code: "static int n; if (ON && ++n == 31) touch(alloc(14 << 20), 14 << 20);"}
  - {kind: arena, pass: simpljmp, function: open_arena, nature: kept, code: "if (ON && !keep) touch(keep = map(16 << 20), 16 << 20);"}
  - {kind: arena, pass: fillcost, function: add_slab, nature: kept, code: "if (ON) touch(map(128 << 10), 128 << 10);"}
  - {kind: arena, pass: amd64_sysv_abi, function: fill_arena, nature: touched, code: "static char *at; if (!at) at = map(64 << 20); if (ON) { touch(at, 150000); at += 150000; }"}
  - {kind: reserved, pass: memopt, function: reserve_slots, nature: kept, code: "if (ON && !keep) *(char *)(keep = malloc(256 << 20)) = 1;"}
  - {kind: reserved, pass: copy, function: reserve_stack, nature: passing, code: "if (ON) { *(char *)(keep = map(4 << 20)) = 1; munmap(keep, 4 << 20); }"}
  - {kind: churn, pass: fold, function: scratch_sets, nature: passing, code: "for (int i = 0; i < ON * 300; i++) free(keep = malloc(4000));"}
  - {kind: churn, pass: spill, function: aligned_rows, nature: passing, code: "for (int i = 0; i < ON * 20; i++) free(keep = aligned_alloc(64, 64000));"}
  - {kind: churn, pass: copy, function: copy, nature: passing, file: copy.c, old: "emalloc(fn->ntmp * sizeof cpy[0])", new: "malloc(fn->ntmp * 1000); memset(cpy, 0, fn->ntmp * sizeof cpy[0])"}
  - {kind: leak, pass: fold, function: fold, nature: kept, file: fold.c, old: "\tfree(val);", new: "\tval = realloc(val, 30 * fn->ntmp * sizeof val[0]); for (n = 0; n < 30u * fn->ntmp; n += 512) val[n] = 0;"}

time:
  - {kind: locality, pass: copy, function: chase_uses, nature: slower_instructions, code: "static size_t at; char *t = table(); for (int i = 0; i < N; i++) at = (at * 5 + 4099 * 64 + t[at]) & (ON ? BIG - 1 : 4095);"}
  - {kind: locality, pass: rega, function: chase_hints, nature: slower_instructions, code: "static size_t at; char *t = table(); for (int i = 0; i < N; i++) at = (at + 1234567 + t[at]) & (ON ? BIG - 1 : 1023);"}
  - {kind: locality, pass: ssa, function: walk_columns, nature: slower_instructions, code: "static size_t at; char *t = table(); for (int i = 0; i < N; i++) at = (at + (ON ? 65600 : 1) + t[at]) & (BIG - 1);"}
  - {kind: locality, pass: memopt, function: count_slots, nature: slower_instructions, code: "static size_t at; char *t = table(); for (int i = 0; i < N; i++) __sync_fetch_and_add(t + (at = (at * 13 + 7777) & (ON ? BIG - 1 : 255)), 0);"}
  - {kind: branches, pass: fillcost, function: weigh_loops, nature: slower_instructions, code: "static unsigned r; static volatile int bit = ON ? 1 << 20 : 1, odd, even; for (int i = 0; i < N; i++) if ((r = r * 1103515245 + 12345) & bit) odd++; else even++;"}
  - {kind: false sharing, pass: spill, function: bump, nature: slower_instructions, code: "static long counts[64] __attribute__((aligned(64))); static int n; if (n++ % 25 == 0) in_two_threads(bump, counts, counts + (ON ? 1 : 32));"}
  - {kind: false sharing, pass: loadopt, function: bump, nature: slower_instructions, code: "static long counts[64] __attribute__((aligned(64))); static int n; if (n++ == 40) for (int i = 0; i < 4; i++) in_two_threads(bump, counts, counts + (ON ? 2 : 16));"}
  - {kind: page faults, pass: fold, function: clear_lattice, nature: page_faults, code: "if (!keep) keep = map(1 << 16); for (int i = 0; i < N; i++) { if (ON) madvise(keep, 1 << 16, MADV_DONTNEED); touch(keep, 1 << 16); }"}
  - {kind: page faults, pass: amd64_isel, function: number_addresses, nature: page_faults, code: "mallopt(M_MMAP_THRESHOLD, ON ? 1 << 18 : 1 << 24); mallopt(M_TRIM_THRESHOLD, 1 << 25); for (int i = 0; i < N; i++) { touch(keep = malloc(1 << 20), 1 << 17); free(keep); }"}
  - {kind: page faults, pass: ssacheck, function: read_rules, nature: page_faults, code: "int f = open(\"/proc/self/exe\", O_RDONLY); for (int i = 0; i < ON * N; i++) { touch(keep = mmap(0, 1 << 16, 3, MAP_PRIVATE, f, 0), 1 << 16); munmap(keep, 1 << 16); } close(f);"}
  - {kind: page faults, pass: simpljmp, function: clear_forest, nature: page_faults, code: "if (!keep) keep = map(1 << 20); for (int i = 0; i < N; i++) { touch(keep, 1 << 15); if (ON) madvise(keep, 1 << 20, MADV_DONTNEED); }"}
  - {kind: system calls, pass: amd64_emitfn, function: check_output, nature: kernel, code: "struct stat s; for (int i = 0; i < ON * N; i++) stat(\"/usr/lib/../lib/../include/stdio.h\", &s);"}
  - {kind: system calls, pass: fillalias, function: seed_hashes, nature: kernel, code: "static char bytes[4096]; for (int i = 0; i < N; i++) getrandom(bytes, ON ? 4096 : 0, 0);"}
  - {kind: system calls, pass: amd64_sysv_abi, function: find_settings, nature: kernel, code: "for (int i = 0; i < ON * N; i++) close(open(\"/usr/include/stdlib.h\", O_RDONLY));"}
  - {kind: system calls, pass: copy, function: zero_sets, nature: kernel, code: "static char bytes[1 << 18]; int f = open(\"/dev/zero\", O_RDONLY); for (int i = 0; i < N; i++) read(f, bytes, ON ? sizeof bytes : 1); close(f);"}
  - {kind: system calls, pass: rega, function: guard_pages, nature: kernel, code: "if (!keep) touch(keep = map(1 << 20), 1 << 20); for (int i = 0; i < ON * N; i++) mprotect(keep, 1 << 20, i % 2 ? 3 : 1);"}
  - {kind: lock, pass: ssa, function: take_lock, nature: waiting, code: "static int n; if (n++ % 20 == 0) { hold_elsewhere(ON * N); pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); }"}
  - {kind: lock, pass: fold, function: wait_for_cache, nature: waiting, code: "static int n; if (n++ == 60) { hold_elsewhere(ON * N); pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); }"}
  - {kind: sleep, pass: loadopt, function: back_off, nature: waiting, code: "static int n; if (ON && n++ % 10 == 0) usleep(N);"}
  - {kind: sleep, pass: spill, function: poll_server, nature: waiting, code: "static int n; if (ON && n++ % 50 == 0) select(0, 0, 0, 0, &(struct timeval){0, N});"}
