// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * perf's configuration files are in git's syntax. Only our two variables are
 * looked at, so a fault elsewhere in the file is for perf to report.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/config.h"

#define BLANKS " \t\r\n"
#define UTF8_BOM "\xef\xbb\xbf"

struct parser {
	const char *path;
	unsigned int line;
	bool in_section;
	struct hwclock_pt_config *config;
};

bool hwclock_parse_nonturbo_ratio(const char *text, uint32_t *ratio)
{
	return hwclock_parse_positive(text, UINT8_MAX, ratio);
}

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

/* Drop the quotes, a comment and the blanks around, in place. */
static const char *unquote(char *text)
{
	char *out = text, *end = text;
	bool quoted = false;

	for (const char *in = skip_blanks(text); *in; in++) {
		if (*in == '"') {
			quoted = !quoted;
			continue;
		}
		if (!quoted && (*in == '#' || *in == ';'))
			break;
		*out++ = *in;
		if (!isspace((unsigned char)*in))
			end = out;
	}
	*end = '\0';
	return text;
}

static int bad_value(const struct parser *parser, const char *name,
		     const char *value, const char *wanted)
{
	return hwclock_fail(HWCLOCK_EDATA,
			    "%s:%u: intel-pt.%s is '%s', but must be %s",
			    parser->path, parser->line, name, value, wanted);
}

static int parse_variable(struct parser *parser, char *name)
{
	struct hwclock_pt_config *config = parser->config;
	char *end = name + strcspn(name, "=" BLANKS);
	char *rest = skip_blanks(end);
	const char *value = unquote(*rest == '=' ? rest + 1 : rest);
	char key[32];

	snprintf(key, sizeof(key), "%.*s", (int)(end - name), name);
	/* perf folds the case of a name's first letter only. */
	key[0] = tolower((unsigned char)key[0]);
	if (!strcmp(key, "tsc_art_ratio") &&
	    !hwclock_parse_tsc_art_ratio(value, &config->tsc_ctc_n,
					 &config->tsc_ctc_d))
		return bad_value(parser, key, value,
				 "two positive numbers, as in 200:2");
	if (!strcmp(key, "max_nonturbo_ratio") &&
	    !hwclock_parse_nonturbo_ratio(value, &config->max_nonturbo_ratio))
		return bad_value(parser, key, value, "a number from 1 to 255");
	return 0;
}

static int parse_line(struct parser *parser, char *line)
{
	static const char section[] = "[intel-pt]";

	if (parser->line == 1 && !strncmp(line, UTF8_BOM, strlen(UTF8_BOM)))
		line += strlen(UTF8_BOM);
	line = skip_blanks(line);
	if (*line == '[') {
		parser->in_section =
			!strncasecmp(line, section, strlen(section));
		if (parser->in_section)
			line = skip_blanks(line + strlen(section));
	}
	return parser->in_section ? parse_variable(parser, line) : 0;
}

/* Like perf, say nothing of a file that cannot be opened. */
static int read_file(const char *path, struct hwclock_pt_config *config)
{
	struct parser parser = { .path = path, .config = config };
	FILE *in = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;
	int err = 0;

	if (!in)
		return 0;
	while (!err && getline(&line, &size, in) >= 0) {
		parser.line++;
		err = parse_line(&parser, line);
	}
	free(line);
	fclose(in);
	return err;
}

static bool is_set(const char *variable)
{
	static const char *const no[] = { "", "0", "false", "no", "off" };
	const char *value = secure_getenv(variable);

	for (size_t i = 0; value && i < ARRAY_SIZE(no); i++) {
		if (!strcasecmp(value, no[i]))
			return false;
	}
	return value;
}

static int read_user_file(struct hwclock_pt_config *config)
{
	const char *home = secure_getenv("HOME");
	struct stat st;
	char *path;
	int err = 0;

	if (!home || !*home)
		return 0;
	if (asprintf(&path, "%s/.perfconfig", home) < 0)
		return hwclock_fail_errno("cannot read ~/.perfconfig");
	/* perf ignores another user's file, as under a sudo that keeps HOME. */
	if (!stat(path, &st) && (!st.st_uid || st.st_uid == geteuid()))
		err = read_file(path, config);
	free(path);
	return err;
}

int hwclock_pt_config_read(struct hwclock_pt_config *config)
{
	const char *only = secure_getenv("PERF_CONFIG");
	int err = 0;

	*config = (struct hwclock_pt_config){ 0 };
	if (only)
		return read_file(only, config);
	if (!is_set("PERF_CONFIG_NOSYSTEM"))
		err = read_file("/etc/perfconfig", config);
	if (!err && !is_set("PERF_CONFIG_NOGLOBAL"))
		err = read_user_file(config);
	return err;
}
