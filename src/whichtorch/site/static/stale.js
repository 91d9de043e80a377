// A static page cannot know today's date, so the reader's clock decides. Dates are UTC, as in the dataset.
"use strict";

{
  const warning = document.getElementById("stale");
  warning.hidden = new Date().toISOString().slice(0, 10) <= warning.dataset.staleAfter;
}
