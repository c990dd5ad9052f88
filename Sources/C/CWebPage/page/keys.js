// The keys for reading.

// Goes to the next (1) or previous (-1) record, and marks it as read.
function moveBy(step, current) {
  const firstOnScreen = () => [...$('records').children].find(card => card.getBoundingClientRect().top > 0);
  const card = current ? (step > 0 ? current.nextElementSibling : current.previousElementSibling) : firstOnScreen();
  if (!card) return;
  card.focus({preventScroll: true});
  card.scrollIntoView({block: 'nearest'});
  markRead(card.record, true);
}

// Each takes the card that has the focus, or null.
const keyActions = new Map([
  ['j', card => moveBy(1, card)],
  ['k', card => moveBy(-1, card)],
  ['o', card => card?.querySelector('summary').click()],
  ['v', card => card?.querySelector('h3 a')?.click()],
  ['m', card => card && toggleRead(card.record)],
]);

addEventListener('keydown', event => {
  if (event.ctrlKey || event.metaKey || event.altKey || !latest.status) return;
  if (event.target.matches('input, select')) {
    if (event.target === $('search') && event.key === 'Enter') focusHeading();
    return;
  }
  if (event.key === '/') {
    event.preventDefault();
    $('search').select();
  } else if (!$('records-view').hidden) {
    keyActions.get(event.key)?.(event.target.closest('article'));
  }
});
