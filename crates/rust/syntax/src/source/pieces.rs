//! Makes functions of code that stands in none: initialisers, the rules of macros, and the blocks
//! and closures that are given to a macro which makes items.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::visit::Visit;
use syn::{Attribute, Block, Expr, ExprClosure, Signature, Stmt};

use super::attributes::has_unknown;
use super::function::{Function, MacroCall, Origin, balance, inside_of};
use super::parse::Collector;
use crate::macros::fragments::{Code, Fragment, fragments};
use crate::macros::standard::{is_assertion, macro_arguments, macro_diverges};
use crate::span::{Span, contains};
use crate::tokens::macro_body::{Transcriber, is_metavariable};
use crate::tokens::text::{last_name, print, span_of, words};

/// Code that is to be measured as the body of a function.
struct Body {
    statements: Vec<Stmt>,
    inside: Span,
    /// Whether the code needs braces around it before a statement can be added.
    lacks_braces: bool,
}

/// The closures and macro calls of an expression, apart from those in its closures and items.
#[derive(Default)]
struct InnerParts<'a> {
    closures: Vec<&'a ExprClosure>,
    macros: Vec<&'a syn::Macro>,
}

impl Collector {
    /// Adds the initialiser of a constant or a static. A lazy one runs when it is first used.
    pub(super) fn constant(
        &mut self,
        on: &[Attribute],
        name: &syn::Ident,
        value: &Expr,
        is_lazy: bool,
    ) {
        self.within(on, Some(print(name)), |this| {
            // `const _: () = { … }` only gives items a scope, or checks something.
            let is_used = name != "_";
            if is_lazy && !matches!(value, Expr::Const(_)) {
                this.piece(Origin::LazyValue, this.body_of(value), no_parameters());
            } else if is_used {
                this.piece(Origin::Constant, this.body_of(value), no_parameters());
                this.closures_in(value, Origin::LazyValue);
            }
            this.visit_expr(value);
        });
    }

    /// Adds each value that an enum computes for a variant, as a constant. The others are named: a
    /// plain value is one of a table, and a macro may read a value's tokens.
    pub(super) fn discriminants(&mut self, item: &syn::ItemEnum) {
        self.within(&item.attrs, Some(print(&item.ident)), |this| {
            let is_open = this.context.call.is_none() && calls_no_macro(&item.attrs);
            let mut left_out: Option<Span> = None;
            for variant in &item.variants {
                let Some((_, value)) = &variant.discriminant else {
                    continue;
                };
                if is_open && matches!(value, Expr::Binary(_)) {
                    this.within(&variant.attrs, Some(print(&variant.ident)), |this| {
                        this.piece(Origin::Constant, this.body_of(value), no_parameters());
                    });
                } else {
                    let span = span_of(value, true);
                    left_out.get_or_insert(span.clone()).end = span.end;
                }
            }
            if let Some(span) = left_out {
                this.leave_unmutated(span, "it gives the variants of an enum their values");
            }
        });
    }

    /// Adds a rule of a `macro_rules!` that expands to statements or to control flow. False for any
    /// other rule.
    pub(super) fn rule(&mut self, rule: &Transcriber, is_exported: bool) -> bool {
        let Ok(statements) = Block::parse_within.parse2(rule.tokens.clone()) else {
            return false;
        };
        let is_repeated = |statement: &Stmt| {
            let span = span_of(statement, true);
            rule.repetitions
                .iter()
                .any(|repetition| contains(repetition, &span))
        };
        let body = match &statements[..] {
            [only @ Stmt::Expr(block @ Expr::Block(_), None)] if !is_repeated(only) => {
                self.body_of(block)
            }
            [Stmt::Expr(only, None)] if !branches(only) => return false,
            all if !all.iter().any(runs) => return false,
            all => Body {
                // Only a single expression can stand where no statement can.
                lacks_braces: matches!(all, [Stmt::Expr(..)]),
                inside: rule.inside.clone(),
                statements,
            },
        };
        let is_call =
            |statement: &Stmt| matches!(statement, Stmt::Macro(_) | Stmt::Expr(Expr::Macro(_), _));
        if !body
            .statements
            .iter()
            .any(|statement| runs(statement) || is_call(statement))
        {
            return false;
        }
        let statements = body.statements.clone();
        self.piece(Origin::MacroRule { is_exported }, body, no_parameters());
        for statement in &statements {
            self.visit_stmt(statement);
        }
        true
    }

    /// Adds the blocks and closures among the fragments of a call that stands outside all functions.
    /// Other expressions are named, as nothing tells whether the macro takes them for code.
    pub(super) fn code_in_input(&mut self, call: &syn::Macro, fragments: &[Fragment]) {
        let mut has_others = false;
        for fragment in fragments {
            match &fragment.code {
                Code::Statements(statements, inside) if statements.iter().any(runs) => {
                    let body = Body {
                        statements: statements.clone(),
                        inside: inside.clone(),
                        lacks_braces: false,
                    };
                    self.piece(Origin::MacroInput, body, no_parameters());
                }
                Code::Statements(..) => {}
                Code::Expression(expression) if branches(expression) => {
                    self.piece(
                        Origin::MacroInput,
                        self.body_of(expression),
                        no_parameters(),
                    );
                }
                Code::Expression(expression) => {
                    self.closures_in(expression, Origin::MacroInput);
                    has_others |= matches!(
                        expression,
                        Expr::Binary(_) | Expr::MethodCall(_) | Expr::Call(_)
                    );
                }
            }
        }
        if has_others {
            let reason = "it is an expression that a macro is given outside all functions";
            self.leave_unmutated(span_of(&call.tokens, true), reason);
        }
    }

    /// Adds the body of a function whose signature only a macro can read. False if the body does
    /// not parse either.
    pub(super) fn odd_function(&mut self, braces: &proc_macro2::Group) -> bool {
        let Ok(block) = syn::parse2::<Expr>(proc_macro2::TokenTree::from(braces.clone()).into())
        else {
            return false;
        };
        self.piece(Origin::MacroInput, self.body_of(&block), no_parameters());
        self.visit_expr(&block);
        true
    }

    /// Adds each outermost closure of an expression, and the code that its macros are given.
    fn closures_in(&mut self, expression: &Expr, origin: Origin) {
        let mut parts = InnerParts::default();
        parts.visit_expr(expression);
        for closure in parts.closures {
            self.within(&closure.attrs, Some("{closure}".into()), |this| {
                this.piece(origin, this.body_of(&closure.body), signature_of(closure));
            });
        }
        for call in parts.macros {
            self.within(&[], Some(format!("{}!", last_name(&call.path))), |this| {
                this.context.call = Some(MacroCall::of(call));
                if macro_arguments(call, &[]).is_none()
                    && !is_assertion(call)
                    && !macro_diverges(call)
                {
                    this.code_in_input(call, &fragments(call));
                }
            });
        }
    }

    fn body_of(&self, expression: &Expr) -> Body {
        let block = match expression {
            Expr::Block(plain) if plain.label.is_none() => Some((&plain.block, &plain.attrs)),
            Expr::Const(constant) => Some((&constant.block, &constant.attrs)),
            _ => None,
        };
        match block.and_then(|(block, on)| Some((block, inside_of(block, on, &self.source.text)?)))
        {
            Some((block, inside)) => Body {
                statements: block.stmts.clone(),
                lacks_braces: false,
                inside,
            },
            None => Body {
                statements: vec![Stmt::Expr(expression.clone(), None)],
                inside: balance(span_of(expression, true), &self.context.repetitions),
                lacks_braces: true,
            },
        }
    }

    fn piece(&mut self, origin: Origin, body: Body, signature: Signature) {
        let is_callers_code =
            matches!(&body.statements[..], [Stmt::Expr(only, None)] if is_metavariable(only));
        if self.context.is_test_only || is_callers_code {
            return;
        }
        let block = Block {
            brace_token: Default::default(),
            stmts: body.statements,
        };
        let function = self.new_function(body.inside.clone(), body.inside, signature, block);
        self.source.functions.push(Function {
            lacks_braces: body.lacks_braces,
            origin,
            ..function
        });
    }
}

impl<'a> Visit<'a> for InnerParts<'a> {
    fn visit_expr_closure(&mut self, closure: &'a ExprClosure) {
        self.closures.push(closure);
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        self.macros.push(call);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// Whether the compiler itself knows each of these attributes of a type, and each trait it derives.
fn calls_no_macro(on: &[Attribute]) -> bool {
    #[rustfmt::skip]
    const BUILT_IN: [&str; 10] = [
        "derive", "Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd",
    ];
    on.iter()
        .all(|attribute| match last_name(attribute.path()).as_str() {
            "derive" => words(&print(attribute)).all(|word| BUILT_IN.contains(&word)),
            "non_exhaustive" | "repr" => true,
            _ => !has_unknown(std::slice::from_ref(attribute)),
        })
}

fn no_parameters() -> Signature {
    signature(TokenStream::new())
}

fn signature_of(closure: &ExprClosure) -> Signature {
    let patterns = closure.inputs.iter().map(|input| match input {
        syn::Pat::Type(typed) => &*typed.pat,
        other => other,
    });
    signature(quote::quote!(#(#patterns: _),*))
}

/// The signature of a function that no code can name.
fn signature(parameters: TokenStream) -> Signature {
    syn::parse2(quote::quote!(fn __lab_piece(#parameters))).unwrap_or_else(|_| no_parameters())
}

fn branches(expression: &Expr) -> bool {
    use Expr::{ForLoop, If, Loop, Match, While};
    matches!(
        expression,
        If(_) | Match(_) | Loop(_) | While(_) | ForLoop(_)
    )
}

/// Whether a statement surely runs, and so can stand for no item.
pub(super) fn runs(statement: &Stmt) -> bool {
    match statement {
        Stmt::Local(_) => true,
        Stmt::Expr(Expr::Macro(_) | Expr::Path(_) | Expr::Verbatim(_), _) => false,
        Stmt::Expr(Expr::Block(block), _) => block.block.stmts.iter().any(runs),
        Stmt::Expr(..) => true,
        Stmt::Item(_) | Stmt::Macro(_) => false,
    }
}
