// Carries the helper library inside the executable.
    .section .rodata
    .balign 16
    .globl heapsnoop_helper_begin, heapsnoop_helper_end
heapsnoop_helper_begin:
    .incbin HELPER_FILE
heapsnoop_helper_end:

    .section .note.GNU-stack, "", @progbits
