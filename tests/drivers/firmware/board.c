/* An Uno in simavr, for ctypes: its UART, one analog input, and the motor's two pins. */
#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <string.h>

enum { CYCLES_PER_US = 16, PORTB = 0x25, DDRD = 0x2A, PORTD = 0x2B, TCCR0A = 0x44, OCR0B = 0x48, PIN5 = 1 << 5 };

static avr_t *avr;
static uint8_t heard[4096];
static int heard_bytes;

static void hear(avr_irq_t *irq, uint32_t byte, void *unused) {
  if (heard_bytes < (int)sizeof heard) heard[heard_bytes++] = byte;
}

static int queued_mv[256], queued, taken;

/* As each conversion starts. */
static void convert(avr_irq_t *irq, uint32_t channel, void *unused) {
  if (taken < queued) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC2), queued_mv[taken++]);
}

static void never_sleep(avr_t *chip, avr_cycle_count_t cycles) {}

int board_open(const char *path) {
  elf_firmware_t firmware = {0};
  uint32_t flags = 0;
  if (elf_read_firmware(path, &firmware)) return -1;
  avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = CYCLES_PER_US * 1000000;
  avr->vcc = avr->avcc = avr->aref = 5000;
  avr->sleep = never_sleep;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), hear, NULL);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), convert, NULL);
  heard_bytes = queued = taken = 0;
  return 0;
}

void board_send(const uint8_t *data, int size) {
  while (size--) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), *data++);
}

/* The sketch's next readings, one each. The last holds until the end of the next run. */
void board_readings(const int *sensor_mv, int count) {
  memcpy(queued_mv, sensor_mv, count * sizeof *sensor_mv);
  queued = count;
  taken = 0;
}

/* Returns how many bytes the sketch sent meanwhile. */
int board_run(int microseconds, int sensor_mv, uint8_t *sent) {
  if (taken == queued) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC2), sensor_mv);
  for (avr_cycle_count_t end = avr->cycle + (avr_cycle_count_t)microseconds * CYCLES_PER_US; avr->cycle < end;) {
    if (avr_run(avr) == cpu_Crashed) return -1;
  }
  int size = heard_bytes;
  memcpy(sent, heard, size);
  heard_bytes = 0;
  return size;
}

/* From -255 to 255. */
int board_duty(void) {
  int duty = avr->data[TCCR0A] & PIN5 ? avr->data[OCR0B] : avr->data[PORTD] & PIN5 ? 255 : 0;
  return avr->data[DDRD] & PIN5 ? (avr->data[PORTB] & 1 ? duty : -duty) : 0;
}

/* Puts the processor in an endless loop, as a bug in the sketch might. */
void board_hang(void) {
  avr->pc = avr->flashend - 1;
  avr->flash[avr->pc] = 0xFF;
  avr->flash[avr->pc + 1] = 0xCF;
}

void board_reset(void) { avr_reset(avr); }
