// Carries the page inside the executable.
    .section .rodata
    .globl heapsnoop_page_begin, heapsnoop_page_end
heapsnoop_page_begin:
    .incbin PAGE_FILE
heapsnoop_page_end:

    .section .note.GNU-stack, "", @progbits
