/* The stack is first in RAM, so that it faults if it overflows. There is no heap. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .stack (NOLOAD) : { stack_limit = .; . += 32K; stack_top = .; } > RAM
  .data : ALIGN(8) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);
  .bss : { *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
  .init_array : { KEEP(*(.init_array*)) } > FLASH
  /DISCARD/ : { *(.ARM.exidx*) }
}

ASSERT(SIZEOF(.init_array) == 0, "The board runs no static constructors.")
