- tool: gcc
  command: ["{tool}", "{args}", "-fplugin={plugin}", "{pass}", -frandom-seed=0, -c, "{model}",
            -o, "{output}"]
  passes: [-O2]
  env: {PASSWATCH_FLAGS: "{passes}"} # the driver drops some flags before the plugin sees them
  attribution: probe
  plugin: gcc
  formats: [.c, .cc, .cpp]
  output: .o
  link: ["{tool}", "{output}", -o, "{program}", -lm,
         "-Wl,--as-needed", "-l:libstdc++.so.6"] # for C++, with or without its compiler
