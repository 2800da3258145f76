"""Where each feature lies among the prior network's inputs. The weights depend on it: a change needs new ones.

"A_TO_B" is a log ratio. predictors/hybrid/features.py has the formulas.
"""

# The latest motion. Each name is the first of a run of inputs.
AUTOREGRESSION_CHANGES = 0  # For each knot.
VELOCITIES = 16  # For each segment.
SPACINGS = 40  # For each segment.
CHANGES = 64
CHANGE_COUNT = 20
TANGENTIAL_BY_ROUGHNESS = 84  # For each acceleration.
TANGENTIAL_BY_SPEED = 94
TANGENTIAL_BY_SPEED_COUNT = 6
SPEEDS = 100
SPEED_COUNT = 16
ACCELERATIONS = 150
ACCELERATION_COUNT = 8

# The size of the motion.
DIRECTION_COSINE = 116
ROUGHNESS_TO_SCALE = 117
SCALE_TO_SPEED = 118

# How it compares with this hand's usual motion.
SCALE_TO_USUAL = 119
ROUGHNESS_TO_USUAL = 120
OFFSET_BY_SPREAD = 121
OFFSET_BY_SCALE = 122
EXPERIENCE = 123
PAST_ERRORS = 124  # A pair for each of five knots.
AUTOCORRELATIONS = 134  # From a lag of one.
FINE_AUTOCORRELATIONS = 143
JERK_TO_ACCELERATION = 146
JERK_EVENNESS = 147
TANGENTIAL_TO_JERK = 148
FINE_TO_JERK = 149

# The goal or path. With neither, these are all zero.
FIRST_GUIDED = 158
PATH_VELOCITIES = 158  # For each of 11 stretches.
IS_PATH = 169
IS_GOAL = 170
NEAR_ERROR = 171
USUAL_ERROR = 172
RMS_ERROR = 173
DISTANCE_TO_SPEED = 174
ERROR_COSINE = 175
CLOSING_SPEED = 176
SCALE_TO_GUIDED_SPEED = 177
PATH_CORRELATION = 178
PATH_TO_HAND_POWER = 179
GUIDED_EXPERIENCE = 180
ERROR_BY_RMS = 181
FAR_ERROR = 182
PATH_TO_HAND_SPEED = 183

COUNT = 184
