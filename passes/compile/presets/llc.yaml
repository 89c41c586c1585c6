- tool: llc
  command: ["{tool}", "{args}", "{pass}", "{model}", -o, "{output}"]
  passes: [-O2]
  noop: -O0
  attribution: functions
  sizer: llvm
  fallback: none
  functions:
    # The legacy pass manager asks for a pass's timer just before it runs the pass, and ends the
    # pass's entry for crash reports just after.
    - function: llvm::getPassTimer
      until: llvm::PrettyStackTraceEntry::~PrettyStackTraceEntry
      name_methods: [2] # Pass::getPassName
    - {function: llvm::legacy::PassManager::run, row: (pass manager), optional: true}
    - {function: llvm::parseIRFile, row: (reading), optional: true}
    - {function: llvm::verifyModule, row: (verifier), optional: true}
    - {function: "llvm::*TargetMachine*::addPassesToEmitFile", row: (set-up), optional: true}
  formats: [.bc, .ll]
  output: .s
  link: [cc, -no-pie, "{output}", -o, "{program}", -lm,
         "-Wl,--as-needed", "-l:libstdc++.so.6"] # for C++, with or without its compiler
