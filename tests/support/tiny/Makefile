FLAGS = -O2 -g
CFLAGS = $(FLAGS) -I.
CXXFLAGS = $(FLAGS) -I.

bin/tiny: main.o support.o passes.o analysis.o
	mkdir -p bin
	$(CXX) $^ -o $@

main.o support.o passes.o analysis.o: tiny.h
