// SPDX-License-Identifier: MIT
/*
 * What a frame learns after it was first met: a name from a map that came late
 * or from symbols that are slow to read, its line, and the calls inlined there.
 * An object is let go of here too, since that is its frames' last chance.
 */
#include "profile/stacks.h"

#define SWEEP_NS 500000000ULL
#define MAX_IDLE_NS 60000000000ULL
/* More debugging information than this is not read while the rings fill. */
#define QUICK_DEBUG_SIZE (1 << 20)

/* A JVM's map is a snapshot, so the one after a sample says more than the one before. */
bool frame_is_pending(const struct stacks *stacks, struct frame *frame)
{
	const struct jit *jit = frame->object->jit;

	if (!frame->public.function)
		return true;
	if (symbols_find(&jit->dump.symbols, frame->place))
		return false;
	frame->stale = nanoseconds(jit->seen.st_mtim) + STAMP_LAG_NS < stacks->began;
	return frame->stale || jit->jvm.asked;
}

/*
 * Look again at a pending frame, and clear *@pending if that is the end of it. A caller
 * may have kept a copy of a frame, so one whose name changes gets no more samples.
 */
static int reconsider(struct stacks *stacks, struct frame *frame, bool anew, bool *pending)
{
	const char *before = frame->public.function;
	bool found;
	int ret;

	if (before && !anew)
		return 0;
	found = jit_find(frame->object->jit, frame->place);
	*pending = !found && (!before || frame->stale);
	if (!found && (!before || !frame->stale))
		return 0;
	ret = frame_describe(stacks, frame);
	frame->retired |= frame->public.function != before;
	return ret;
}

static int read_jit(struct stacks *stacks, struct object *object, uint64_t time, bool in_parts)
{
	uint32_t version = object->jit ? object->jit->version : 0;
	uint32_t written = object->jit ? object->jit->written : 0;
	int ret = object_read_jit(stacks->objects, object, time, in_parts);

	for (struct frame **link = &object->pending;
	     !ret && *link && object->jit->version != version;) {
		bool pending = true;

		ret = reconsider(stacks, *link, object->jit->written != written, &pending);
		if (pending)
			link = &(*link)->next_pending;
		else
			*link = (*link)->next_pending;
	}
	return ret;
}

static void ask_jvm(const struct stacks *stacks, struct jit *jit, bool last)
{
	if (stacks->flags & PMUUSER_PROFILE_ASK_JVM && jit->looked)
		jvm_ask(&jit->jvm, jit->pid, &jit->identity, last);
}

int stacks_read_object(struct stacks *stacks, const struct mapping *mapping, pid_t pid)
{
	bool later = stacks->flags & PMUUSER_PROFILE_NAME_LATER;
	struct object *object = mapping->object;
	int ret = 0;

	if (object->key.type == OBJECT_JIT) {
		ret = read_jit(stacks, object, stacks->now, later);
		if (!ret)
			ask_jvm(stacks, object->jit, false);
	} else if (object->key.type == OBJECT_KERNEL) {
		ret = later ? 0 : objects_read_kernel(stacks->objects);
	} else if (object->key.type != OBJECT_UNKNOWN) {
		ret = object_read_image(stacks->objects, mapping, pid);
	}
	object->read_in = stacks->round;
	return ret;
}

static void set_source(struct stacks *stacks, struct frame *frame, const char *file, int line)
{
	frame->file = file && line ? keep_text(&stacks->names, file) : NULL;
	frame->line = frame->file ? line : 0;
	frame->has_source = true;
}

/* These two need the frame's image. */
static void find_source(struct stacks *stacks, struct frame *frame)
{
	const char *file = NULL;
	int line;

	if (frame->has_source)
		return;
	line = image_source(frame->object->image, frame->public.address, &file);
	set_source(stacks, frame, file, line);
}

/* The innermost call gets the address's line, and each of the others that of its callee's call. */
static int find_inlined(struct stacks *stacks, struct frame *frame)
{
	struct inlined_call calls[MAX_INLINED];
	size_t count = 0;

	if (stacks->flags & PMUUSER_PROFILE_INLINED && !frame->has_inlined)
		count = image_inlined_calls(frame->object->image, frame->public.address, calls);
	frame->has_inlined = true;
	if (!count)
		return 0;
	frame->inlined = calloc(count, sizeof(*frame->inlined));
	if (!frame->inlined)
		return no_memory();
	find_source(stacks, frame);
	while (count--) {
		struct frame *inlined = &frame->inlined[frame->nr_inlined++];
		char *plain = demangle(calls[count].function);

		*inlined = (struct frame){ .public = frame->public,
					   .object = frame->object,
					   .file = frame->file,
					   .line = frame->line,
					   .has_source = true };
		inlined->public.function =
			keep_text(&stacks->names, plain ?: calls[count].function);
		inlined->public.flags |= PMUUSER_FRAME_INLINED;
		inlined->public.id = stacks->nr_frames++;
		free(plain);
		if (!inlined->public.function)
			return no_memory();
		set_source(stacks, frame, calls[count].file, calls[count].line);
	}
	return 0;
}

/* A JIT may write its map as it ends. */
static int finish_jit(struct stacks *stacks, struct object *object)
{
	int ret;

	jvm_abandon(&object->jit->jvm);
	ret = object->pending ? read_jit(stacks, object, UINT64_MAX, false) : 0;
	object->pending = NULL;
	for (struct frame *frame = object->frames; frame; frame = frame->next)
		frame->retired = true;
	return ret;
}

/* A file that is still at its path can be opened again when lines are wanted. */
static int finish_image(struct stacks *stacks, struct object *object)
{
	int ret = 0;

	if (object->lacks_dwarf || image_debug_size(object->image) > QUICK_DEBUG_SIZE ||
	    image_is_at_its_path(object->image))
		return 0;
	for (struct frame *frame = object->frames; !ret && frame; frame = frame->next) {
		if (!frame->had_image)
			continue;
		find_source(stacks, frame);
		ret = find_inlined(stacks, frame);
	}
	return ret;
}

/* The latest few files are kept for a while, since a compiler or the like is soon run again. */
int stacks_tidy(struct stacks *stacks)
{
	struct object *object = stacks->objects->idle, *next;
	uint64_t now = object ? clock_now(CLOCK_MONOTONIC) : 0;
	bool sweep = object && now - stacks->swept > SWEEP_NS;
	unsigned int kept = 0;
	int ret = 0;

	if (sweep)
		stacks->swept = now;
	for (; !ret && object; object = next) {
		next = object->next_idle;
		if (object->jit) {
			ret = finish_jit(stacks, object);
		} else if (kept == stacks->max_idle || now - object->idle_since > MAX_IDLE_NS ||
			   (sweep && image_is_deleted(object->image))) {
			ret = finish_image(stacks, object);
		} else {
			kept++;
			continue;
		}
		object_release(stacks->objects, object);
	}
	return ret;
}

int frame_source(struct stacks *stacks, struct frame *frame, const char **file)
{
	struct object *object = frame->object;

	if (!frame->has_source && frame->had_image && !object->lacks_dwarf) {
		if (!object_reopen(stacks->objects, object) && object->image)
			find_source(stacks, frame);
		stacks_tidy(stacks);
	}
	*file = frame->has_source ? frame->file : NULL;
	return *file ? frame->line : 0;
}

static int name_unnamed(struct stacks *stacks, struct object *object)
{
	int ret = 0;

	for (struct frame *frame = object->frames; !ret && frame; frame = frame->next)
		if (!frame->public.function)
			ret = frame_describe(stacks, frame);
	return ret;
}

static int name_jit(struct stacks *stacks, struct object *object)
{
	ask_jvm(stacks, object->jit, true);
	jvm_is_busy(&object->jit->jvm, true);
	return read_jit(stacks, object, UINT64_MAX, false);
}

static int name_file(struct stacks *stacks, struct object *object, bool *no_server)
{
	bool inlined = stacks->flags & PMUUSER_PROFILE_INLINED && !object->lacks_dwarf;
	bool wanted = false, unnamed = false;
	int ret;

	for (const struct frame *frame = object->frames; frame; frame = frame->next) {
		wanted |= !frame->had_image || (inlined && !frame->has_inlined);
		unnamed |= !frame->public.function;
	}
	if (!wanted && (!unnamed || *no_server))
		return 0;
	ret = object_reopen(stacks->objects, object);
	if (ret || !object->image)
		return ret;
	if (unnamed && !*no_server) {
		ret = image_fetch_debug_file(object->image, no_server);
		object->lacks_dwarf = !image_debug_size(object->image);
	}
	ret = ret ?: name_unnamed(stacks, object);
	for (struct frame *frame = object->frames; !ret && frame; frame = frame->next)
		ret = object->lacks_dwarf ? 0 : find_inlined(stacks, frame);
	return ret ?: stacks_tidy(stacks);
}

int stacks_name(struct stacks *stacks)
{
	bool no_server = !debuginfod_is_set();
	int ret = 0;

	for (struct object *object = stacks->sampled; !ret && object;
	     object = object->next_sampled) {
		if (object->key.type == OBJECT_KERNEL)
			ret = objects_read_kernel(stacks->objects) ?: name_unnamed(stacks, object);
		else if (object->jit)
			ret = name_jit(stacks, object);
		else if (object->key.type == OBJECT_FILE || object->key.type == OBJECT_VDSO)
			ret = name_file(stacks, object, &no_server);
	}
	return ret ?: stacks_add_inlined(stacks);
}
