/* The firmware's core on this computer, for ctypes. */
#include <string.h>

#include "farhand.h"

static farhand_device device;

void host_begin(int axes, int has_orientation, float max_force_n, const char *serial_number) {
  farhand_config config = {axes, has_orientation, 50, max_force_n, serial_number};
  farhand_begin(&device, &config);
}

/* `values` holds position and orientation going in, and force coming out. Returns the size of the reply. */
int host_receive(const uint8_t *data, int size, uint32_t now_us, float *values, uint8_t *reply) {
  int length = 0;
  memcpy(device.position_m, values, sizeof device.position_m);
  memcpy(device.orientation, values + 3, sizeof device.orientation);
  while (size--) {
    int more = farhand_receive(&device, *data++, now_us);
    memcpy(reply + length, device.reply, more);
    length += more;
  }
  farhand_poll(&device, now_us);
  memcpy(values, device.force_n, sizeof device.force_n);
  return length;
}
