- tool: clang
  command: ["{tool}", "{args}", "-fpass-plugin={plugin}", "{pass}", -c, "{model}", -o, "{output}"]
  attribution: functions
  sizer: llvm
  plugin: llvm # for the optimiser
  # Releases rename these and builds inline them, so each may be missing.
  functions:
    - {function: clang_main, row: (set-up), optional: true}
    - {function: clang::ExecuteCompilerInvocation, row: (set-up), optional: true}
    - optional: true
      function:
        - clang::ParseAST
        - clang::Parser::ParseTopLevelDecl
        - clang::Sema::InstantiateFunctionDefinition
        - clang::Sema::InstantiateVariableDefinition
        - clang::Sema::PerformPendingInstantiations
        - clang::Sema::FinishTemplateArgumentDeduction
        - clang::Sema::CheckConstraintSatisfaction
        - clang::Sema::ActOnEndOfTranslationUnit
        - clang::CodeGen::CodeGenModule::EmitTopLevelDecl
        - clang::CodeGen::CodeGenModule::Release
        - clang::CodeGen::CodeGenFunction::GenerateCode
    - function: [clang::Sema::InstantiateClass, clang::Sema::InstantiateClassImpl]
      row: clang::Sema::InstantiateClass
      optional: true
    - function: [clang::EmitBackendOutput, clang::emitBackendOutput]
      row: clang::EmitBackendOutput
      optional: true
    - function: llvm::getPassTimer # as in llc.yaml
      until: llvm::PrettyStackTraceEntry::~PrettyStackTraceEntry
      name_methods: [2]
      optional: true
    # As in embedded-llvm.yaml.
    - {function: llvm::detail::PassModel::run, slot: 2, argument: 2, name_methods: [4],
       replaces_plugin: true, optional: true}
    - {function: llvm::detail::AnalysisPassModel::run, slot: 2, argument: 2, name_methods: [3],
       replaces_plugin: true, optional: true}
  formats: [.c, .cc, .cpp, .cxx]
  output: .o
  link: [cc, "{output}", -o, "{program}", -lm,
         "-Wl,--as-needed", "-l:libstdc++.so.6"] # for C++, with or without its compiler
