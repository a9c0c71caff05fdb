// SPDX-License-Identifier: GPL-2.0
#include "config/agent.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__cleanup(agent_release) struct agent agent = {};
	__free byte_vec text = fuzz_bytes(data, size);
	__free char *error = NULL;

	if (agent_parse("a.json", wire_from(&text), &agent, &error) ? !error : !agent.program)
		abort();
	return 0;
}
