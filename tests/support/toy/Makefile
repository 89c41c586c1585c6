# The passes live in a shared library that is found by an absolute path, as CMake would have it.
CFLAGS = -O1 -pipe -fPIC -I.
OBJECTS = $(patsubst %.c,%.o,$(sort $(wildcard passes/*.c)))

all: bin/toy

%.o: %.c
	$(TOY_LAUNCHER) $(CC) $(CFLAGS) -c $< -o $@

bin/toy: main.o | lib/libpasses.so
	mkdir -p bin
	$(CC) -rdynamic main.o -Llib -Wl,--no-as-needed -lpasses -Wl,-rpath,"$(CURDIR)/lib" -o $@

lib/libpasses.so: $(OBJECTS)
	mkdir -p lib
	$(CC) -shared $(OBJECTS) -o $@
