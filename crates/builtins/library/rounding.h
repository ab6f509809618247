// In the order of ROUNDING_MODES in families.rs.
#pragma once

enum rounding { DEFAULT_ROUNDING, TO_NEAREST, TO_ZERO, UPWARD, DOWNWARD };
