cordon-runtime(1)

# NAME

cordon-runtime - start containers confined, in place of runc or crun

# SYNOPSIS

*cordon-runtime* [*--wrap=*_program_] [*--profile=*_name_] _arguments_...

# DESCRIPTION

Docker, podman or containerd runs *cordon-runtime* as root, with the arguments that it would give runc. It
gets each new container its cells from *cordond*(8), and then runs runc, or crun if there is no runc.
*--wrap* names another runtime, and *--profile* the profile. They must come first: give them in Docker's
_runtimeArgs_, with podman's *--runtime-flag*, or from a script of your own. *restore*, and unknown options for *create*, are refused.

Without *--profile*, the annotation *cordon.profile* names a system profile, and the default is *container*. A pod gets the
profiles that *cordon-node*(8) has found to select it. If a container cannot be confined, it does not start,
and the reason is on stderr and in the file that *--log* names.

# SEE ALSO

*cordon*(1), and _containers.md_ in Cordon's manual.
