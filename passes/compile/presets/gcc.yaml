- tool: gcc
  command: ["{tool}", "{args}", "-fplugin={plugin}", "{pass}", -frandom-seed=0, -c, "{model}",
            -o, "{output}"]
  passes: [-O2]
  env: {PASSWATCH_FLAGS: "{passes}"} # the driver drops some flags before the plugin sees them
  attribution: functions
  plugin: gcc # for the passes
  # What GCC exports for plugins. Each front end has some of these.
  functions:
    - {function: "toplev::main", row: (set-up), optional: true}
    - optional: true
      function:
        - c_parse_file
        - c_parse_final_cleanups
        - instantiate_class_template
        - instantiate_decl
        - fn_type_unification
        - cp_genericize
        - gimplify_function_tree
        - initialize_rtl
    - {function: "symbol_table::finalize_compilation_unit", row: (pass manager), optional: true}
    - {function: execute_one_pass, name_member: 16, replaces_plugin: true, optional: true}
    - {function: ggc_collect, row: (garbage collection), replaces_plugin: true, optional: true}
  formats: [.c, .cc, .cpp, .cxx]
  output: .o
  link: ["{tool}", "{output}", -o, "{program}", -lm,
         "-Wl,--as-needed", "-l:libstdc++.so.6"] # for C++, with or without its compiler
