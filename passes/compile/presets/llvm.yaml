# A preset is a list of pipeline defaults. The first whose `when_tool` matches the tool applies.
- when_tool: "*clang*"
  command: ["{tool}", "{args}", "-fpass-plugin={plugin}", "{pass}", -c, "{model}", -o, "{output}"]
  attribution: probe
  plugin: llvm
  formats: [.c, .cc, .cpp]
  output: .o
  link: [cc, "{output}", -o, "{program}", -lm,
         "-Wl,--as-needed", "-l:libstdc++.so.6"] # for C++, with or without its compiler
- tool: opt
  command: ["{tool}", "-load-pass-plugin={plugin}", "{args}", "-passes={passes}", "{model}",
            -o, "{output}"]
  passes: ["default<O2>"]
  noop: no-op-module
  attribution: probe
  plugin: llvm
  formats: [.bc, .ll]
