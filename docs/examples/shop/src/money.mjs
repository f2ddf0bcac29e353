export const money = (cents) => `$${Math.floor(cents / 100)}.${cents % 100}`;
