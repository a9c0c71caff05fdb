/* SPDX-License-Identifier: GPL-2.0 */
/* All patterns of a rule list as one tree of tokens, in which equal beginnings are shared. */
#ifndef CORDON_POLICY_NFA_H
#define CORDON_POLICY_NFA_H

#include "policy/rules/glob.h"
#include "policy/rules/rules.h"

#define MAX_NFA_NODES (1 << 21)

/* Denies that the same lifts reach form a class, with a byte of its own in an effect. */
#define MAX_DENY_CLASSES 8

/* What the rules that cover a path add up to. */
struct effect {
	/* These four have a byte for each class. */
	uint64_t denied;
	uint64_t denied_unless_known;
	uint64_t reviewed;
	uint64_t lifted;
	uint8_t allowed;
	uint8_t quiet;
	uint8_t questioned; /* asked for even if allowed */
	uint8_t offered;    /* asked for unless allowed */
	uint8_t settled;    /* never asked for */
	uint8_t otherwise;  /* offered unless quiet */
	uint8_t owned;
	/* These five have a bit for each class. */
	uint8_t unmasked;
	uint8_t denied_unless_unshared;
	uint8_t entry_reviewed; /* it does not pass into a directory */
	uint8_t own_denied;
	uint8_t own_lifted;
	bool in_workspace;
	bool in_tmp;
	/* A request needs no rule if a rule on "connect" covers its host, and no allow lists some.
	 */
	bool is_reachable;
	bool has_allow_list;
	/* What a part takes away, or makes a question. */
	uint8_t withdrawn;
	uint8_t doubted;
	/* The entries that name the key, a bit each. A table has only the first, in its main part.
	 */
	uint8_t file_triggers;
	uint8_t other_triggers;
	uint32_t programs;
};

_Static_assert(sizeof(struct effect) == offsetof(struct effect, programs) + sizeof(uint32_t),
	       "effects are compared as bytes");

/* Indices start at 1 here, so that 0 can mean none. */
struct nfa_node {
	uint32_t child;
	uint32_t sibling;
	uint32_t set;
	uint32_t effect;  /* of the rules without exceptions that end here */
	uint32_t endings; /* the first of the other patterns that do */
	uint32_t subtree; /* from a ** on, the effect of each rule that passes through it */
	uint32_t order;	  /* its subtree is the nodes numbered from @order to @last */
	uint32_t last;
	uint32_t twin; /* stands for it, since all that can follow is the same; or 0 */
	uint8_t kind;
	uint8_t byte;
	bool no_symlink;      /* a deny goes on beneath here */
	bool is_shared_entry; /* directly in a directory that "own" names */
	bool opens_loop;      /* it has a child that is entered without reading a byte */
	bool has_wide_set;    /* it has a child that takes unmentioned bytes */
};

enum role {
	ROLE_MATCHES,
	ROLE_EXCLUDES, /* what it names, and all beneath */
	ROLE_NARROWS,  /* cancels a match of the very same path, and nothing else */
};

/* Whether its exceptions may have ROLE_NARROWS, which is what pattern_role() must be told. */
bool rule_narrows(const struct rule *rule);
enum role pattern_role(const struct pattern *pattern, bool narrows);

/* The end of one pattern of a rule that has exceptions. */
struct ending {
	uint32_t node;
	uint32_t next; /* at the same node */
	uint32_t rule;
	enum role role;
	bool may_start_later; /* where its variable's value ends, so it is never dead for sure */
};

struct excepting_rule {
	struct effect effect;
	uint32_t first_ending;
	uint32_t end_ending;
};

/* The second view holds the denies and asks in lower case, for case-insensitive directories. */
enum view {
	VIEW_EXACT,
	VIEW_FOLDED,
	VIEW_COUNT
};

struct nfa {
	VEC(struct nfa_node) nodes;
	VEC(struct byte_set) sets;
	VEC(struct effect) effects;
	VEC(struct ending) endings;
	VEC(struct excepting_rule) excepting;
	/* A part's patterns that have no variable hang from the main part's root. */
	uint32_t roots[VIEW_COUNT][CORDON_PARTS][VARIABLE_COUNT];
};

/*
 * With @values, variables are written out, and there is only the exact view and the main part.
 * Without, each variable has a root of its own, which joins in where a variable's value ends.
 */
int nfa_build(struct nfa *nfa, const rule_vec *rules, const variable_vec *values, char **error);
/* For an automaton that is to be built whole. Equal endings, such as ".json", then share states. */
void nfa_find_twins(struct nfa *nfa);
void nfa_release(struct nfa *nfa);

static inline void effect_add(struct effect *restrict sum, const struct effect *restrict effect)
{
	for (size_t i = 0; i < sizeof(*sum); i++)
		((uint8_t *)sum)[i] |= ((const uint8_t *)effect)[i];
}

/* Weighs the rules against each other. */
uint32_t effect_verdict(const struct effect *effect, bool is_shared_entry);

#endif
