#include "farhand.h"

#include <math.h>
#include <string.h>

enum { VERSION = 1, HELLO = 0x01, FORCE = 0x02, INFO = 0x81, STATE = 0x82, CRC_BYTES = 4, SERIAL_BYTES = 32 };

/* zlib's CRC-32, four bits at a time, which takes 64 bytes of table. */
static uint32_t crc32(const uint8_t *data, uint8_t size) {
  static const uint32_t table[16] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4,
                                     0x4DB26158, 0x5005713C, 0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                     0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
  uint32_t crc = 0xFFFFFFFF;
  while (size--) {
    crc ^= *data++;
    crc = (crc >> 4) ^ table[crc & 15];
    crc = (crc >> 4) ^ table[crc & 15];
  }
  return ~crc;
}

/* Undoes COBS in place. Returns the new size, or 0 for a broken frame. */
static uint8_t unstuff(uint8_t *frame, uint8_t size) {
  uint8_t at = 0;
  while (at < size) {
    if (frame[at] > size - at) return 0;
    uint8_t next = at + frame[at];
    frame[at] = 0;
    at = next;
  }
  memmove(frame, frame + 1, size - 1);
  return size - 1;
}

static uint8_t *put(uint8_t *at, const void *value, uint8_t size) { return (uint8_t *)memcpy(at, value, size) + size; }

/* A body is built from here, so that it can be stuffed in place. */
static uint8_t *body_of(farhand_device *device) { return device->reply + 2; }

static uint8_t framed(farhand_device *device, uint8_t *end) {
  uint32_t crc = crc32(body_of(device), end - body_of(device));
  end = put(end, &crc, CRC_BYTES);
  *end = device->reply[0] = 0;
  uint8_t *code = device->reply + 1;
  for (uint8_t *at = body_of(device); at <= end; at++) {
    if (*at == 0) {
      *code = at - code;
      code = at;
    }
  }
  return end + 1 - device->reply;
}

static void switch_off(farhand_device *device, bool tripped) {
  device->enabled = false;
  device->tripped = tripped;
  memset(device->force_n, 0, sizeof device->force_n);
}

static uint8_t on_hello(farhand_device *device) {
  const farhand_config *config = &device->config;
  const uint8_t start[] = {INFO, VERSION, config->axes, config->has_orientation};
  size_t serial_bytes = strlen(config->serial_number);
  switch_off(device, false);
  uint8_t *at = put(body_of(device), start, sizeof start);
  at = put(at, &config->watchdog_ms, 2);
  at = put(at, &config->max_force_n, 4);
  return framed(device, put(at, config->serial_number, serial_bytes < SERIAL_BYTES ? serial_bytes : SERIAL_BYTES));
}

static uint8_t on_force(farhand_device *device, const uint8_t *body, uint32_t now_us) {
  const farhand_config *config = &device->config;
  float asked_n[3] = {0, 0, 0}, squares = 0;
  bool enable = body[3];
  memcpy(asked_n, body + 4, 4 * config->axes);
  for (uint8_t i = 0; i < config->axes; i++) squares += asked_n[i] * asked_n[i];
  device->fed_us = now_us;
  switch_off(device, enable && (device->tripped || !isfinite(squares)));
  if (enable && !device->tripped) {
    float limit_n = config->max_force_n, share = squares > limit_n * limit_n ? limit_n / sqrtf(squares) : 1;
    for (uint8_t i = 0; i < config->axes; i++) device->force_n[i] = share * asked_n[i];
    device->enabled = true;
  }
  const uint8_t start[] = {STATE, body[1], body[2]}, flags[] = {device->tripped, device->buttons};
  uint8_t *at = put(body_of(device), start, sizeof start);
  at = put(at, &now_us, 4);
  at = put(at, flags, sizeof flags);
  at = put(at, device->position_m, 4 * config->axes);
  return framed(device, put(at, device->orientation, config->has_orientation ? sizeof device->orientation : 0));
}

void farhand_begin(farhand_device *device, const farhand_config *config) {
  memset(device, 0, sizeof *device);
  device->config = *config;
  device->tripped = true; /* A board that restarts under an armed host must not take up its force again. */
}

void farhand_poll(farhand_device *device, uint32_t now_us) {
  if (device->enabled && now_us - device->fed_us > (uint32_t)1000 * device->config.watchdog_ms) switch_off(device, true);
}

uint8_t farhand_receive(farhand_device *device, uint8_t byte, uint32_t now_us) {
  uint8_t *body = device->frame, size = device->length;
  if (byte) {
    if (size < FARHAND_FRAME_BYTES) body[size] = byte;
    if (size <= FARHAND_FRAME_BYTES) device->length++;
    return 0;
  }
  device->length = 0;
  if (size == 0 || size > FARHAND_FRAME_BYTES || (size = unstuff(body, size)) <= CRC_BYTES) return 0;
  size -= CRC_BYTES;
  uint32_t crc = crc32(body, size);
  if (memcmp(&crc, body + size, CRC_BYTES)) return 0;
  farhand_poll(device, now_us); /* A frame that comes too late must not feed it. */
  if (body[0] == HELLO && size == 2) return on_hello(device);
  if (body[0] == FORCE && size == 4 + 4 * device->config.axes) return on_force(device, body, now_us);
  return 0;
}
