/** Tells how large the things on a board's picture must be for the pointer in use. */
const FINGER_PX = 44;
const coarse = matchMedia("(any-pointer: coarse)");

/** Returns the side of the square within which a finger reaches a target, or 0 on a screen with only a mouse. */
export const fingerPx = () => (coarse.matches ? FINGER_PX : 0);

/** Returns how far a pointer may slip between its press and its release, and still have only tapped. */
export const slackPx = ({ pointerType }) => (pointerType === "touch" ? 10 : 4);
