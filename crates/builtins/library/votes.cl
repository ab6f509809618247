// Votes and ballots. A sub-group has at most 32 lanes, so only the first word of a ballot is used.
#include "group.h"

BUILTIN int fold_work_group(int x, int operation, int span);

BUILTIN int work_group_all(int predicate) { return fold_work_group(predicate != 0, WEFT_AND, WEFT_WHOLE); }
BUILTIN int work_group_any(int predicate) { return fold_work_group(predicate != 0, WEFT_OR, WEFT_WHOLE); }
BUILTIN int sub_group_all(int predicate) { return __weft_sub_group_ballot(!predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return __weft_sub_group_ballot(predicate) != 0; }
BUILTIN int sub_group_elect(void) { return lane_index() == first_active_lane(); }

HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
HELPER uint every_lane(void) { return ~0u >> (32 - widest_sub_group()); }
HELPER uint lanes_up_to_own(void) { return lanes_below() << 1 | 1; }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(__weft_sub_group_ballot(predicate)); }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, lane_index()); }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcount(ballot.x & every_lane()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & lanes_up_to_own()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & lanes_below()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return __builtin_ctzg(ballot.x & every_lane(), 32); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - __builtin_clzg(ballot.x & every_lane(), 32); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << lane_index()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_up_to_own()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(every_lane() & ~lanes_below()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(every_lane() & ~lanes_up_to_own()); }
