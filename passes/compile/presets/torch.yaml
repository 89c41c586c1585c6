- compiler: embedded-llvm # in Triton, and in clang as its C++ compiler
  tool: python3
  command: ["{tool}", "{model}", "{args}"]
  # With an empty cache, each run would test the processor and precompile headers for later ones.
  env: {TORCHINDUCTOR_COMPILE_THREADS: "1", OMP_NUM_THREADS: "1", TORCHINDUCTOR_VEC_ISA_OK: "1",
        TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS: "0"}
  # Releases rename these, so most may be missing.
  functions:
    - function: torch.fx.passes.graph_transform_observer.GraphTransformObserver.apply_g*_pass
      name_member: passname
      optional: true
    - {function: torch._dynamo.convert_frame._compile, row: dynamo}
    - optional: true
      function:
        - torch._dynamo.symbolic_convert.InstructionTranslatorBase.run
        - torch._dynamo.output_graph.OutputGraph.compile_subgraph
        - torch._dynamo.guards.CheckFunctionManager.__init__
        - torch._functorch.aot_autograd.aot_module_simplified
        - torch._functorch._aot_autograd.collect_metadata_analysis.run_functionalized_fw_and_collect_metadata.inner
        - torch._functorch._aot_autograd.*._create_graph
        - torch._functorch.partitioners.min_cut_rematerialization_partition
        - torch._inductor.compile_fx.compile_fx_inner
        - torch._inductor.fx_passes.*.*_passes
        - torch._inductor.fx_passes.*.lazy_init
        - torch._inductor.graph.GraphLowering.run
        - torch._inductor.graph.GraphLowering.codegen
        - torch._inductor.scheduler.Scheduler.__init__
        - torch._inductor.scheduler.Scheduler.compute_dependencies
        - torch._inductor.scheduler.Scheduler.fuse_nodes
        - torch._inductor.scheduler.Scheduler.codegen
        - torch._inductor.codegen.wrapper.PythonWrapperCodegen.generate
        - torch._inductor.cpp_builder.CppBuilder.build
        - torch._inductor.cpu_vec_isa.valid_vec_isa_list
        - torch._inductor.codecache.torch_key
    # On a CPU it writes C++, and GCC or clang compiles that.
    - {function: execute_one_pass, name_member: 16, optional: true}
    - {function: [c_parse_file, c_parse_final_cleanups, clang::ParseAST], optional: true}
    - {function: ["toplev::main", clang_main], row: (C++ compiler), optional: true}
  formats: [.py]
  output: .txt
