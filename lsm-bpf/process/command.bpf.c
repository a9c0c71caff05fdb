// SPDX-License-Identifier: GPL-2.0
/*
 * A word after an option is an operand, or that option's value. An automaton that remembered every
 * such choice would be vast. So it is run on each reading, side by side, and the strictest counts.
 */
#include "process/command.h"
#include "abi/automaton.h"

#define STATES_MASK    (2 * MAX_READINGS - 1)
#define ASK_TO_PROCEED (CORDON_PROCEED << VERDICT_ASK_SHIFT)
#define QUIET_REFUSAL  (CORDON_PROCEED << VERDICT_QUIET_SHIFT)
/* A search of the PATH tries the same command again, as in /usr/bin and then /bin. */
#define SEARCH_LASTS_NS 1000000000ULL

static __always_inline int reading_step(struct command *command, u8 byte)
{
	struct cordon_pool *tables = singleton(&pool);
	u32 at;
	int moves;

	if (!tables)
		return 0;
	at = command->state;
	moves = automaton_step(tables->words, &at, byte);
	command->state = at;
	command->steps++;
	return moves;
}

static long reading_take_byte(u32 index, struct command **context)
{
	u8 byte = (*context)->piece.bytes[index & (PIECE_SIZE - 1)];

	return stop_unless(reading_step(*context, byte == '/' ? CORDON_KEY_SLASH : byte));
}

/* Takes one reading from command->state through the piece, after @lead unless that is 0. */
static __always_inline void reading_take_piece(struct command *command, u8 lead)
{
	struct command *context = command;

	if (lead)
		reading_step(command, lead);
	bpf_loop(command->piece.length, reading_take_byte, &context, 0);
	if (command->ends_word)
		reading_step(command, '/');
}

/* Its verdict counts if it is the strictest so far. */
static __always_inline void reading_finish(struct command *command, u32 verdict)
{
	verdict &= CORDON_PROCEED | ASK_TO_PROCEED | QUIET_REFUSAL;
	if (verdict != CORDON_PROCEED && command->verdict & (CORDON_PROCEED | ASK_TO_PROCEED))
		command->verdict = verdict;
}

/* Keeps one of each state, and none that can no longer change. With @is_last, none at all. */
__noinline int reading_keep(struct command *command, u32 at, bool is_last)
{
	struct cordon_pool *tables = singleton(&pool);

	if (!command || !tables)
		return 0;
	if (is_last || automaton_is_final(tables->words, at)) {
		reading_finish(command, automaton_verdict(tables->words, at));
		return 0;
	}
	for (u32 i = 0; i < MAX_READINGS; i++) {
		if (i == command->kept) {
			command->states[i] = at;
			command->kept++;
			return 0;
		}
		if (command->states[i] == at)
			return 0;
	}
	command->has_failed = true;
	return 0;
}

static long keep_reading(u32 index, struct command **context)
{
	reading_keep(*context, (*context)->states[index & STATES_MASK], false);
	return 0;
}

static long finish_reading(u32 index, struct command **context)
{
	reading_keep(*context, (*context)->states[index & STATES_MASK], true);
	return 0;
}

static long fork_reading(u32 index, struct command **context)
{
	struct command *command = *context;

	command->states[command->count++ & STATES_MASK] = command->states[index & STATES_MASK];
	return 0;
}

static long find_equals(u32 index, struct command **context)
{
	if ((*context)->piece.bytes[index & (PIECE_SIZE - 1)] != '=')
		return 0;
	(*context)->follows_option = false;
	return 1;
}

/* Chooses which readings take the word that begins. */
static __always_inline void readings_begin_word(struct command *command)
{
	struct command *context = command;
	const u8 *word = command->piece.bytes;
	bool may_be_value = command->follows_option;

	command->is_option = word[0] == '-' && word[1];
	command->moving = command->is_option == command->wants_options ? command->count : 0;
	command->follows_option = command->is_option && (word[1] != '-' || word[2]);
	if (!command->wants_options && may_be_value)
		bpf_loop(command->moving, fork_reading, &context, 0);
}

static long move_reading(u32 index, struct command **context)
{
	struct command *command = *context;

	command->state = command->states[index & STATES_MASK];
	reading_take_piece(command,
			   command->begins_word && !command->is_option ? CORDON_KEY_OPERAND : 0);
	command->states[index & STATES_MASK] = command->state;
	return 0;
}

/* Returns whether any reading is unfinished. */
__noinline int readings_take_piece(struct command *command)
{
	struct command *context = command;

	if (!command)
		return false;
	if (command->begins_word)
		readings_begin_word(command);
	if (command->follows_option)
		bpf_loop(command->piece.length, find_equals, &context, 0);
	bpf_loop(command->moving, move_reading, &context, 0);
	if (command->ends_word && command->moving) {
		command->kept = 0;
		bpf_loop(command->count, keep_reading, &context, 0);
		command->count = command->kept;
	}
	return command->count && !command->has_failed;
}

static long read_piece(u32 index, struct command **context)
{
	return stop_unless(piece_read(*context) && readings_take_piece(*context));
}

static long skip_piece(u32 index, struct command **context)
{
	return stop_unless(piece_read(*context));
}

__noinline int reading_begin(struct command *command, u32 entry, const struct piece *name)
{
	if (!command || !name)
		return 0;
	bpf_probe_read_kernel(&command->piece, sizeof(command->piece), name);
	command->state = entry;
	command->ends_word = true;
	reading_take_piece(command, CORDON_KEY_COMMAND);
	return reading_keep(command, command->state, false);
}

static __always_inline void readings_begin(struct command *command, u32 entry)
{
	for (int name = 0; name < PROGRAM_NAMES; name++)
		reading_begin(command, entry, &command->names[name]);
}

/*
 * Sets command->verdict. The arguments are read only while they can matter, which is mostly not at
 * all.
 */
__noinline int command_run(struct command *command, u32 slot)
{
	struct command *context = command;

	if (!command)
		return 0;
	command->verdict = CORDON_PROCEED;
	command->kept = 0;
	readings_begin(command, cell_at(slot)->entries);
	for (u32 i = 0; i < CORDON_MAX_TRIGGERS && cell_at(slot)->triggers; i++) {
		if (fired_triggers(slot) >> i & 1)
			readings_begin(command,
				       part_entry(cell_at(slot)->entries, CORDON_PART_THEN + i));
	}
	command->count = command->kept;
	for (int pass = 0; pass < 2 && command->count; pass++) {
		command->wants_options = pass;
		words_read(command, &command->arguments, read_piece);
	}
	bpf_loop(command->count, finish_reading, &context, 0);
	return 0;
}

static __always_inline bool has_commands(u32 slot, u32 except)
{
	return (cell_at(slot)->flags & (CORDON_CELL_COMMANDS | CORDON_CELL_OPEN | except)) ==
	       CORDON_CELL_COMMANDS;
}

static __always_inline int command_refuse(struct command *command, u32 slot, u32 op, int cause)
{
	struct object *object = object_get();
	bool has_failed = command->has_failed;

	cause = cell_refuse(slot, op, cause, !object_from_command(object, command), object);
	command->has_failed = has_failed;
	return cause;
}

__noinline int command_ask(struct command *command, u32 slot)
{
	struct object *object = object_get();
	int cause;

	if (!command || !object)
		return CORDON_NO_MEMORY;
	/* A yes must not cover more than the person has seen. */
	if (!object_from_command(object, command))
		return cell_refuse(slot, CORDON_OP_COMMAND, CORDON_UNSHOWABLE, true, object);
	if (command->refusal.digest == command->digest &&
	    bpf_ktime_get_ns() < command->refusal.expires)
		return (int)command->refusal.cause;

	cause = ask_or_refuse(object, slot, CORDON_PROCEED, CORDON_OP_COMMAND);
	if (cause == CORDON_DECLINED || cause == CORDON_UNANSWERED)
		command->refusal =
			(typeof(command->refusal)){ command->digest,
						    bpf_ktime_get_ns() + SEARCH_LASTS_NS, cause };
	return cause;
}

/* Unless @is_final, arguments that cannot be read are left to the check after the exec. */
__noinline int command_weigh(struct command *command, u32 place, u32 slot, bool is_final)
{
	if (!command)
		return CORDON_NO_MEMORY;
	if (command->has_failed && !is_final && command->steps <= MAX_COMMAND_STEPS)
		return CORDON_ALLOWED;
	if (command->has_failed)
		return command_refuse(command, slot, CORDON_OP_COMMAND, CORDON_UNREADABLE);
	if (command->verdict & ASK_TO_PROCEED)
		command->asking |= 1U << (place & 31);
	if (command->verdict & (CORDON_PROCEED | ASK_TO_PROCEED))
		return CORDON_ALLOWED;
	return command_refuse(command, slot,
			      CORDON_OP_COMMAND | (command->verdict ? REPORT_QUIETLY : 0),
			      CORDON_BY_RULE);
}

/* Leaves out the cells that have a flag in @except. Inlined, since calls nest only 8 deep. */
static __always_inline int command_judge(struct command *command, u32 except, bool is_final)
{
	struct cordon_label *label = current_label();
	int cause;

	if (!label)
		return CORDON_ALLOWED;
	command->asking = 0;
	for_each_cell(i, slot, label) {
		if (!has_commands(slot, except))
			continue;
		command_run(command, slot);
		cause = command_weigh(command, i, slot, is_final);
		if (cause)
			return cause;
	}
	for (u32 i = 0; i < CORDON_LABEL_CELLS && command->asking >> i; i++) {
		cause = command->asking >> i & 1 ? command_ask(command, label->cells[i]) : 0;
		if (cause)
			return cause;
	}
	return CORDON_ALLOWED;
}

static __always_inline void name_from_kernel(struct command *command, const void *path,
					     enum program_name name)
{
	struct words word = { .next = (u64)path, .count = 1, .in_kernel = true };

	name_read(command, &word, name);
}

static __always_inline void name_program(struct command *command, const char *path,
					 struct file *file)
{
	name_from_kernel(command, path, NAME_RUN);
	name_from_kernel(command, peek(file, f_path.dentry, d_name.name), NAME_OF_FILE);
}

static __always_inline bool is_interpreted(struct linux_binprm *bprm)
{
	return peek(bprm, interp) != peek(bprm, filename);
}

__noinline int command_judge_call(u64 address)
{
	struct linux_binprm *bprm = (void *)address;
	struct command *command;
	int cause;

	/* An interpreter's arguments are in the new memory, which cannot be read from here. */
	if (is_interpreted(bprm))
		return CORDON_ALLOWED;
	command = thread_entry_get(&commands);
	if (!command)
		return refuse(CORDON_OP_COMMAND, CORDON_NO_MEMORY, 0, NULL);
	command->thread = thread_identity();
	command->argument_count = peek(bprm, argc);
	command->arguments =
		(struct words){ argv_of_system_call(), .count = command->argument_count };
	command->has_failed = false;
	command->steps = 0;
	name_program(command, peek(bprm, filename), peek(bprm, file));
	name_read(command, &command->arguments, NAME_CALLED);
	cause = command_judge(command, 0, false);
	command->was_judged = !command->has_failed;
	return cause;
}

/* The script that was called has its arguments at the end of its interpreter's. */
static __always_inline int judge_script(struct command *command, struct words all, u32 except)
{
	all.count -= command->argument_count - 1;
	words_read(command, &all, skip_piece);
	command->arguments = command->unread;
	command->arguments.count = command->argument_count - 1;
	return command_judge(command, except, true);
}

__noinline int command_judge_result(u64 address)
{
	struct linux_binprm *bprm = (void *)address;
	struct words all = { .next = peek(bprm, p), .count = peek(bprm, argc) };
	struct event_buffer *buffer = event_buffer_get();
	struct command *command = thread_entry_get(&commands);
	/* A dry run has recorded it once. */
	u32 except = command && command->was_judged ? CORDON_CELL_DRY_RUN : 0;
	int cause;

	if (!command || !buffer)
		return refuse(CORDON_OP_COMMAND, CORDON_NO_MEMORY, 0, NULL);
	buffer->former_thread = command->thread ?: thread_identity();
	command->has_failed = false;
	command->steps = 0;
	if (is_interpreted(bprm)) {
		cause = command->argument_count ? judge_script(command, all, except) : 0;
		if (cause)
			return cause;
		except = 0;
	}
	name_program(command, peek(bprm, interp), peek(current_task(), mm, exe_file));
	command->arguments = all;
	name_read(command, &command->arguments, NAME_CALLED);
	return command_judge(command, except, true);
}
