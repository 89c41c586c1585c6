/* Include this in a library that passwatch loads into a compiler. It leaves a note by which the
 * translator knows not to count the library's instructions. */
#pragma once

#define OWN_CODE_NOTE "passwatch's own code"

#ifndef OWN_CODE_NAME_ONLY
__asm__(".pushsection .note.passwatch, \"a\", %note\n"
        ".balign 4\n"
        ".long 2f - 1f, 0, 1\n"
        "1: .asciz \"" OWN_CODE_NOTE "\"\n"
        "2: .balign 4\n"
        ".popsection");
#endif
