// SPDX-License-Identifier: GPL-2.0
#include "proto/notify.h"

DEFINE_MESSAGE(notification, FIELD_MESSAGE(question, question), FIELD_STRING(object),
	       FIELD_OPTIONAL(user, SIZE_MAX), FIELD_NUMBER(owner), FIELD_STRING(workspace),
	       FIELD_BLOB(command, SIZE_MAX));
