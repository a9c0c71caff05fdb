// SPDX-License-Identifier: GPL-2.0
#include "abi/automaton.h"
#include "policy/compile/nfa.h"

static uint32_t unlifted(uint64_t by_class, const struct effect *effect)
{
	uint8_t bits = 0;

	for (by_class &= ~effect->lifted; by_class; by_class >>= 8)
		bits |= by_class;
	return bits;
}

/* Of the @classes, a bit each, whether there is one whose rules on @right hold. */
static bool any_unlifted(uint8_t classes, uint8_t right, const struct effect *effect)
{
	for (uint64_t lifted = effect->lifted; classes; classes >>= 1, lifted >>= 8) {
		if (classes & 1 && !(lifted & right))
			return true;
	}
	return false;
}

/* A group of rights is offered whole or not at all, and only if it adds one. */
static uint32_t conditional(enum condition condition, uint32_t rights, uint32_t anyway)
{
	uint32_t groups = 0;

	for (uint32_t group = VERDICT_MAY_READ; group <= VERDICT_MAY_WRITE; group <<= 1) {
		if (!(verdict_conditional(group) & ~rights) && verdict_conditional(group) & ~anyway)
			groups |= group;
	}
	return groups ? groups | condition << VERDICT_CONDITION_SHIFT : 0;
}

static uint32_t weigh(const struct effect *effect, bool is_shared_entry)
{
	uint32_t denied = unlifted(effect->denied, effect);
	uint32_t secret = effect->in_tmp ? 0 : unlifted(effect->denied_unless_known, effect);
	uint32_t whole = unlifted(effect->reviewed, effect);
	uint32_t reviewed =
		whole | (any_unlifted(effect->entry_reviewed, CORDON_RIGHT(WRITE), effect) ?
				 CHANGING_RIGHTS :
				 0);
	uint32_t questioned = effect->questioned & ~effect->settled;
	uint32_t offered =
		(effect->offered | (effect->otherwise & ~effect->quiet)) & ~effect->settled;
	uint32_t covered = effect->allowed |
			   (effect->is_reachable && !effect->has_allow_list ? CORDON_PROCEED : 0);
	uint32_t asked = ((covered & questioned) | (~covered & offered)) & ~denied & ~secret;
	uint32_t granted = covered & ~questioned & ~denied;
	uint32_t allowed = granted & ~secret & ~reviewed;
	uint32_t owned = effect->own_denied & ~effect->own_lifted ? 0 : effect->owned;
	uint32_t verdict = allowed | asked << VERDICT_ASK_SHIFT |
			   (effect->quiet & ~(allowed | asked)) << VERDICT_QUIET_SHIFT;

	/* A mask grants nothing, so the file must be one that could be read without it. */
	if (covered & ~questioned & ~allowed & CORDON_RIGHT(READ) &&
	    (effect->in_workspace || denied & CORDON_RIGHT(READ)) &&
	    !any_unlifted(effect->unmasked, CORDON_RIGHT(READ), effect)) {
		uint32_t spared =
			effect->in_workspace && granted & CORDON_RIGHT(READ) ? granted : 0;

		if (spared & whole)
			return verdict | conditional(CONDITION_REVIEW, spared, allowed);
		return verdict | CONDITION_MASKED << VERDICT_CONDITION_SHIFT |
		       conditional(CONDITION_NONE, spared & ~reviewed, allowed);
	}
	/* A verdict has one condition, and other rights that would need two are denied. */
	if (granted & secret && effect->in_workspace)
		return verdict | conditional(CONDITION_KNOWN, granted & ~reviewed, allowed);
	if (granted & reviewed)
		return verdict | conditional(whole ? CONDITION_REVIEW : CONDITION_REVIEW_ENTRY,
					     granted & ~secret, allowed);
	if (allowed & CORDON_RIGHT(WRITE) &&
	    any_unlifted(effect->denied_unless_unshared, CORDON_RIGHT(WRITE), effect))
		return verdict | CONDITION_UNSHARED << VERDICT_CONDITION_SHIFT;
	return verdict | conditional(is_shared_entry ? CONDITION_OWN_OR_NEW : CONDITION_OWN,
				     owned & ~questioned & ~denied & ~reviewed, allowed);
}

uint32_t effect_verdict(const struct effect *effect, bool is_shared_entry)
{
	uint32_t verdict = weigh(effect, is_shared_entry);
	uint32_t left = CORDON_ALL_RIGHTS & ~effect->withdrawn;

	if (!effect->withdrawn && !effect->doubted)
		return verdict;
	return verdict_narrow(verdict, (left & ~effect->doubted) | (left & effect->doubted)
									   << VERDICT_ASK_SHIFT);
}
