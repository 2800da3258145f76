/* The device's end of Farhand's serial protocol, version 1. It is C99 with no allocation and no hardware access,
   for little-endian boards. Copy this file and farhand.c into any project. */
#ifndef FARHAND_H
#define FARHAND_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FARHAND_FRAME_BYTES 80
#define FARHAND_CLUTCH 1
#define FARHAND_GRIP 2
#define FARHAND_ENABLE 4

typedef struct {
  uint8_t axes; /* 1 to 3 */
  bool has_orientation;
  uint16_t watchdog_ms; /* 1 to 100 */
  float max_force_n;
  const char *serial_number; /* Unique to the unit, since its profile is found by it; or "". Up to 32 ASCII bytes. */
} farhand_config;

typedef struct {
  /* Keep these up to date. */
  float position_m[3];
  float orientation[4]; /* w, x, y, z */
  uint8_t buttons;
  /* Apply this. It is zero unless the host has asked for force within the watchdog's time. */
  float force_n[3];
  /* Send this when farhand_receive says so. */
  uint8_t reply[FARHAND_FRAME_BYTES];

  farhand_config config;
  bool enabled, tripped;
  uint32_t fed_us;
  uint8_t length, frame[FARHAND_FRAME_BYTES];
} farhand_device;

void farhand_begin(farhand_device *device, const farhand_config *config);

/* Call for each byte from the host. Returns how many bytes of `reply` to send, which is mostly none. */
uint8_t farhand_receive(farhand_device *device, uint8_t byte, uint32_t now_us);

/* The watchdog. Call it on every pass of the loop, before applying the force. */
void farhand_poll(farhand_device *device, uint32_t now_us);

#ifdef __cplusplus
}
#endif
#endif
