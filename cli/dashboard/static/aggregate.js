// Sums over the arrays that the API returns.

export const sumBy = (items, getValue) => items.reduce((total, item) => total + getValue(item), 0);

/** Sum the `rows` field, which holds the row count of each group in an aggregate query. */
export const countRows = (groups) => sumBy(groups, (group) => group.rows);
