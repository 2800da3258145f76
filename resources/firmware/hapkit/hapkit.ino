// Farhand's protocol on a Hapkit, or any Uno-class board with a sensor on A2 and a motor driver on D5 and D8.
// Tried only in a simulator. Start it with the handle upright, and calibrate it on the bench before arming.
#include <avr/wdt.h>

#include "farhand.h"

// These differ between builds. The bench's calibration corrects what is left.
const float HANDLE_M = 0.090, SECTOR_M = 0.074, PULLEY_M = 0.005;  // Radii.
const float SECTOR_DEG_PER_COUNT = 0.01277;
const int COUNTS_PER_WRAP = 980;  // The sensor starts again every half turn of the motor.
const float FULL_DUTY_NM = 0.03;  // Torque goes as the square of the duty.

// With no serial number of its own, the board is known by its USB adapter's.
const farhand_config CONFIG = {/* axes */ 1, /* orientation */ false, /* watchdog, ms */ 50, /* largest, N */ 4, ""};

const uint8_t SENSOR_PIN = A2, PWM_PIN = 5, DIRECTION_PIN = 8;
const float METRES_PER_COUNT = HANDLE_M * SECTOR_DEG_PER_COUNT * DEG_TO_RAD;
const int NOISE_COUNTS = 32, LONGEST_STEP = COUNTS_PER_WRAP / 4;
const uint8_t US_PER_COUNT = 8;  // At about 2.5 m/s, which no hand reaches.
const float FULL_DUTY_N = FULL_DUTY_NM * SECTOR_M / (HANDLE_M * PULLEY_M);

farhand_device device;
int last_reading;  // The last that was believed.
uint32_t last_reading_us;
long count;

// Timer 0 makes the PWM at 31 kHz, which breaks micros(). So time comes from timer 1, at 2 MHz.
uint32_t now_us() {
  static uint32_t elapsed_us;
  static uint16_t counted;
  uint16_t step_us = (uint16_t)(TCNT1 - counted) / 2;
  counted += 2 * step_us;
  return elapsed_us += step_us;
}

// The output takes time to swing back at a wrap, so a reading can land anywhere on the way. Believing one could lose
// a whole wrap for good. So a reading counts only if the handle could have got there, by the shorter way round.
void sense(uint32_t t_us) {
  int reading = analogRead(SENSOR_PIN);
  int step = reading - last_reading;
  if (step > COUNTS_PER_WRAP / 2) step -= COUNTS_PER_WRAP;
  if (step < -COUNTS_PER_WRAP / 2) step += COUNTS_PER_WRAP;
  uint32_t reach = NOISE_COUNTS + (t_us - last_reading_us) / US_PER_COUNT;
  if (abs(step) > LONGEST_STEP || (uint32_t)abs(step) > reach) return;
  last_reading = reading;
  last_reading_us = t_us;
  count += step;
  device.position_m[0] = count * METRES_PER_COUNT;
}

void drive(float force_n) {
  static float driven_n;
  if (force_n == driven_n) return;
  driven_n = force_n;
  digitalWrite(DIRECTION_PIN, force_n > 0);
  analogWrite(PWM_PIN, min(255, (int)(255 * sqrt(fabs(force_n) * (1 / FULL_DUTY_N)) + 0.5)));
}

void setup() {
  MCUSR = 0;
  wdt_enable(WDTO_60MS);  // If the loop hangs, the chip restarts with its motor off.
  pinMode(PWM_PIN, OUTPUT);
  pinMode(DIRECTION_PIN, OUTPUT);
  TIMSK0 = 0;
  TCCR0A = _BV(WGM00);
  TCCR0B = _BV(CS00);
  TCCR1A = 0;
  TCCR1B = _BV(CS11);
  ADCSRA = _BV(ADEN) | _BV(ADPS2) | _BV(ADPS0);  // A reading in 26 µs, not 104.
  do {  // The first reading, too, must not be from the middle of a wrap.
    last_reading = analogRead(SENSOR_PIN);
  } while (abs(analogRead(SENSOR_PIN) - last_reading) > NOISE_COUNTS);
  farhand_begin(&device, &CONFIG);
  Serial.begin(1000000);
}

void loop() {
  wdt_reset();
  uint32_t t_us = now_us();
  sense(t_us);
  uint8_t reply_bytes = 0;
  // Only what is already there, so that a flood cannot keep the loop from the watchdog.
  for (int waiting = Serial.available(); waiting && !reply_bytes; waiting--) {
    reply_bytes = farhand_receive(&device, Serial.read(), t_us);
  }
  farhand_poll(&device, t_us);
  drive(device.force_n[0]);
  Serial.write(device.reply, reply_bytes);
}
