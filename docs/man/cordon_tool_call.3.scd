cordon_tool_call(3)

# NAME

cordon_tool_call - check, count and record a tool that runs in the calling process

# SYNOPSIS

*#include <cordon.h>*

*int cordon_tool_call(const char \**_name_*);*

# DESCRIPTION

Call it before each use of a tool. It holds _name_ against the *tools* rules of every cell that the
caller is in, waits for a person where they say to ask, counts the call against *tool_calls*, and
records it in the trail.

It is the caller that must refrain: what the tool then does is confined as all the process is, and
*tool_timeout* does not apply.

# RETURN VALUE

0 if the tool may run. Otherwise a negative errno: *EACCES* if a rule or a person refuses, *EDQUOT*
at the limit, *EINVAL* for a name that is empty, has a slash or is over 128 bytes, *ENOTCONN* outside
any cell, and *ECONNREFUSED* if *cordond*(8) is not running.

# SEE ALSO

*cordon*(1), *cordon_enter*(3)
