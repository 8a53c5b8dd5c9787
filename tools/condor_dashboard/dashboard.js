// Keeps a page live: fetches it again, and swaps its content if that has changed.
"use strict";

const LEAST_PAUSE_MS = 2000;
// A page that is slow to make is asked for less often, to spare the pool.
const PAUSE_PER_COST = 4;

const pulse = document.getElementById("pulse");

function report(state, text) {
    pulse.className = state;
    pulse.textContent = text;
}

function pause(ms) {
    return new Promise(resume => setTimeout(resume, ms));
}

// Changes only the nodes that differ, so that the focus, a tooltip and scrolling stay as they are.
function patch(old, fresh) {
    if (old.isEqualNode(fresh)) {
        return;
    }
    if (old.childNodes.length !== fresh.childNodes.length ||
        !old.cloneNode().isEqualNode(fresh.cloneNode())) {
        old.replaceWith(fresh);
        return;
    }
    const children = [...fresh.childNodes];
    [...old.childNodes].forEach((child, index) => patch(child, children[index]));
}

async function refresh() {
    const answer = await fetch(location.href);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const content = page.querySelector("main");

    if (content === null) {
        throw new Error(answer.statusText);
    }
    patch(document.querySelector("main"), content);
    document.title = page.title;
}

async function keepLive() {
    let costMs = 0;

    report("live", "live");
    for (;;) {
        await pause(Math.max(LEAST_PAUSE_MS, PAUSE_PER_COST * costMs));
        costMs = 0;
        if (document.hidden || !getSelection().isCollapsed) {
            report("", "paused");
            continue;
        }
        const began = performance.now();
        await refresh().then(() => report("live", "live"), () => report("lost", "no answer"));
        costMs = performance.now() - began;
    }
}

keepLive();
