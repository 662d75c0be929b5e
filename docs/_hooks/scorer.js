// Ranks search results. Sphinx alone rates a page by its best single word, and breaks ties by name.
var Scorer = {
  // Sphinx's own weights, which a scorer must repeat.
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  score([page, title, anchor, description, score, file, kind]) {
    const query = new URLSearchParams(location.search).get("q");
    if (kind === "index") score /= 4; // a row that defines the name: 25 for an exact match
    if (kind === "title" && title.endsWith(`> ${query}`)) score += 10; // a section about just this
    const isMethod = kind === "object" && /\.[A-Z]\w*\./.test(title);
    if (isMethod) score += query.includes(".") ? 20 : -8;
    if (kind === "text") {
      const headings = Object.entries(Search._index.alltitles)
        .filter(([, places]) => places.some(([i]) => Search._index.docnames[i] === page))
        .map(([heading]) => this.fit(heading, query));
      score += 8 * this.fit(title, query) + 4 * Math.max(...headings);
    }
    if (/^docs\/(start\/|how-to\/|envs|agents|formats)/.test(page)) score += 1; // breaks ties
    return /^(CHANGELOG|CONTRIBUTING|docs\/architecture)$/.test(page) ? score * 0.6 : score;
  },

  // 0 unless the heading has every word of the query, and up to 2 if it has no others.
  fit(heading, query) {
    const stems = (text) =>
      splitQuery(text.toLowerCase())
        .filter((word) => !stopwords.has(word))
        .map((word) => new Stemmer().stemWord(word));
    const [has, wanted] = [stems(heading), stems(query)];
    return wanted.every((word) => has.includes(word)) ? 1 + wanted.length / has.length : 0;
  },
};
