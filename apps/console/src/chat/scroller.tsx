import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { say } from "../language.ts";
import { Icon } from "./icon.tsx";
import { WORDS } from "./words.ts";

const NEAR_BOTTOM_PX = 24;
const ABOVE_ANSWER_PX = 16;

/** How far the view goes after new content: until the last answer's start is at its top, to the end, or nowhere. */
export type Following = "answer" | "end" | "nothing";

const below = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number =>
  scrollHeight - scrollTop - clientHeight;

/**
 * Where the view rests on the last answer, or on a call to approve or answer, which is read before its buttons. An
 * answer that broke off has its reason below it, so it is no place to rest.
 */
function answerTop(frame: HTMLElement): number {
  const answer = frame.querySelector(".turn:last-child:not(:has([role=alert])) :is(.approval, .turn-answer)");
  if (!answer) return frame.scrollHeight;
  return frame.scrollTop + answer.getBoundingClientRect().top - frame.getBoundingClientRect().top - ABOVE_ANSWER_PX;
}

interface Props {
  frame: RefObject<HTMLElement | null>;
  /** The reader turns it off by scrolling, and on by going to the bottom. */
  follows: Signal<Following>;
  children: ComponentChildren;
}

export function Scroller({ frame, follows, children }: Props): JSX.Element {
  const words = say(WORDS);
  /** A scroll to anywhere else is the reader's. */
  const lastTop = useRef(0);
  const hasMore = useSignal(false);
  const following = follows.value;

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element?.firstElementChild) return undefined;
    const observer = new ResizeObserver(() => {
      const hasTurns = element.querySelector(".turn") !== null;
      if (hasTurns && follows.peek() !== "nothing")
        element.scrollTop = follows.peek() === "end" ? element.scrollHeight : answerTop(element);
      lastTop.current = element.scrollTop;
      hasMore.value = hasTurns && below(element) >= NEAR_BOTTOM_PX;
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, [frame, follows, hasMore, following]);

  function onScroll(element: HTMLElement): void {
    const moved = element.scrollTop - lastTop.current;
    const isAtEnd = below(element) < NEAR_BOTTOM_PX;
    lastTop.current = element.scrollTop;
    hasMore.value = !isAtEnd;
    if (moved > 0 && isAtEnd) follows.value = answerTop(element) < element.scrollTop ? "end" : "answer";
    // Content that shrinks also moves the view up, but leaves it at the very end.
    else if (moved !== 0 && below(element) > 1) follows.value = "nothing";
  }

  /** What the reader unfolds should stay where it is. */
  function onClick({ target }: MouseEvent): void {
    if (target instanceof Element && target.closest("summary, [aria-expanded]")) follows.value = "nothing";
  }

  /** So should a form that is being filled in. */
  function onFocusIn({ target }: FocusEvent): void {
    if (target instanceof Element && target.closest(".field")) follows.value = "nothing";
  }

  return (
    <div class="chat-view">
      <section
        ref={frame}
        class={following === "nothing" ? "chat-scroller" : "chat-scroller following"}
        tabIndex={0}
        aria-label={words.conversation}
        onScroll={(event) => onScroll(event.currentTarget)}
        onClick={onClick}
        onFocusIn={onFocusIn}
      >
        <div class="chat-column">{children}</div>
      </section>
      {hasMore.value && (
        <button
          class="button chat-latest"
          type="button"
          aria-label={words.latest}
          onClick={() => {
            follows.value = "end";
            frame.current?.focus();
          }}
        >
          <Icon name="down" />
        </button>
      )}
    </div>
  );
}
