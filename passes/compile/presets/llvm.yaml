# A preset is a list of pipeline defaults. The first applies whose `when_tool` matches the tool, or
# whose `when_passes` matches a pass. Its `compiler` names a preset that it builds on.
- when_tool: "*clang*"
  compiler: clang
- tool: opt
  command: ["{tool}", "-load-pass-plugin={plugin}", "{args}", "-passes={passes}", "{model}",
            -o, "{output}"]
  passes: ["default<O2>"]
  noop: no-op-module
  attribution: probe
  plugin: llvm
  formats: [.bc, .ll]
