- tool: llc
  command: ["{tool}", "{args}", "{pass}", -time-passes, "-info-output-file={report}", "{model}",
            -o, "{output}"]
  passes: [-O2]
  noop: -O0
  attribution: reported
  formats: [.bc, .ll]
  output: .s
  link: [cc, -no-pie, "{output}", -o, "{program}", -lm,
         "-Wl,--as-needed", "-l:libstdc++.so.6"] # for C++, with or without its compiler
