- attribution: functions
  functions:
    # The new pass manager runs each pass and analysis through a virtual method of a wrapper, which
    # returns its result through memory, and gives its name through another.
    - {function: llvm::detail::PassModel::run, slot: 2, argument: 2, name_methods: [4],
       optional: true}
    - {function: llvm::detail::AnalysisPassModel::run, slot: 2, argument: 2, name_methods: [3],
       optional: true}
    - function: llvm::getPassTimer # as in llc.yaml
      until: llvm::PrettyStackTraceEntry::~PrettyStackTraceEntry
      name_methods: [2]
      optional: true
    - {function: llvm::legacy::PassManager::run, row: (pass manager), optional: true}
    - {function: llvm::verifyModule, row: (verifier), optional: true}
