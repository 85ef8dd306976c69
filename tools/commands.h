/* SPDX-License-Identifier: MIT */
/* The subcommands. main.c has their table. */
#ifndef PMUUSER_TOOLS_COMMANDS_H
#define PMUUSER_TOOLS_COMMANDS_H

/*
 * Each takes the arguments from its own name on, and returns the exit status.
 * main() turns a success into a failure if stdout could not be written.
 */
int cmd_asm(int argc, char **argv);
int cmd_compare(int argc, char **argv);
int cmd_info(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_load(int argc, char **argv);
int cmd_unload(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_profile(int argc, char **argv);
int cmd_rr(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_stat(int argc, char **argv);
int cmd_zones(int argc, char **argv);

#endif /* PMUUSER_TOOLS_COMMANDS_H */
