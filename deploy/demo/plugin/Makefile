CXXFLAGS = $(shell llvm-config-19 --cxxflags) -O1 -g -fPIC -w

lib/Tidy.so: Plugin.o InlineSmall.o FoldConstants.o LocalCSE.o SweepDead.o
	mkdir -p lib
	$(CXX) -shared $^ -o $@
