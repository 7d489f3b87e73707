/* For a board that names BOOT, FLASH and RAM. The stack is first in RAM, so that an overflow cannot
   reach the data. There is no heap. */
SECTIONS {
  .boot : { KEEP(*(.boot)) } > BOOT
  .text : { *(.text*) } > FLASH
  .rodata : { *(.rodata* .srodata*) } > FLASH
  .stack (NOLOAD) : { stack_limit = .; . += 32K; stack_top = .; } > RAM
  .data : ALIGN(8) { data_start = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);
  .bss : { *(.bss* .sbss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
  .init_array : { KEEP(*(.init_array*)) } > FLASH
  /DISCARD/ : { *(.ARM.exidx* .eh_frame*) }
}

ASSERT(SIZEOF(.init_array) == 0, "The board runs no static constructors.")
