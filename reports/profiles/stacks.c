#include "reports/profiles/stacks.h"

#include "schema/base/each.h"

static Stack *stack_new(const Match *match, Stack *parent)
{
    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){match, parent, g_ptr_array_new(), .depth = parent ? parent->depth + 1 : 0};
    if (parent)
        g_ptr_array_add(parent->children, stack);
    return stack;
}

static void stack_free(gpointer stack)
{
    g_ptr_array_unref(((Stack *)stack)->children);
    g_free(stack);
}

static Stack *child_of(Stack *parent, const Match *match)
{
    if (match->is_dissolved || match == parent->match)
        return parent;
    FOR_EACH (Stack, child, parent->children)
        if (child->match == match)
            return child;
    return stack_new(match, parent);
}

static void add_side(Stack *root, const Matching *matching, int side)
{
    const Profile *profile = matching->profiles[side];
    g_autofree Stack **stacks = g_new(Stack *, profile->frames->len);
    for (guint i = 0; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        stacks[i] = i ? child_of(stacks[frame->parent], matching_at(matching, side, i)) : root;
        stacks[i]->own[side] += frame->own;
    }
}

static int by_name(gconstpointer left, gconstpointer right)
{
    return strcmp(match_name((*(Stack *const *)left)->match),
                  match_name((*(Stack *const *)right)->match));
}

static void list(Stack *stack, GPtrArray *all)
{
    g_ptr_array_add(all, stack);
    memcpy(stack->inclusive, stack->own, sizeof stack->own);
    g_ptr_array_sort(stack->children, by_name);
    FOR_EACH (Stack, child, stack->children) {
        list(child, all);
        for (int side = BEFORE; side < SIDES; side++)
            stack->inclusive[side] += child->inclusive[side];
    }
}

GPtrArray *stacks_merge(const Matching *matching)
{
    Stack *root = stack_new(NULL, NULL);
    add_side(root, matching, BEFORE);
    add_side(root, matching, AFTER);
    GPtrArray *all = g_ptr_array_new_with_free_func(stack_free);
    list(root, all);
    return all;
}
